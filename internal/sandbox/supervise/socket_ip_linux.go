package supervise

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/policy"
)

var ipv4Loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// ipAddress decodes a raw address. One of IPv4 that is mapped to IPv6 stays so.
func ipAddress(raw []byte) (_ netip.AddrPort, isIP bool) {
	var address netip.Addr
	switch family := familyOf(raw); {
	case family == unix.AF_INET && len(raw) >= unix.SizeofSockaddrInet4:
		address = netip.AddrFrom4([4]byte(raw[4:8]))
	case family == unix.AF_INET6 && len(raw) >= 24: // the scope may be left out
		address = netip.AddrFrom16([16]byte(raw[8:24]))
	default:
		return netip.AddrPort{}, false
	}
	return netip.AddrPortFrom(address, binary.BigEndian.Uint16(raw[2:])), true
}

// unmapped turns an address such as [::ffff:127.0.0.1]:80 into 127.0.0.1:80.
func unmapped(address netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(address.Addr().Unmap(), address.Port())
}

// rawAddress encodes an address for a socket of a family.
func rawAddress(family int, address netip.Addr, port uint16) []byte {
	raw := binary.BigEndian.AppendUint16(binary.NativeEndian.AppendUint16(nil, uint16(family)), port)
	if family == unix.AF_INET {
		return slices.Concat(raw, address.AsSlice(), make([]byte, 8))
	}
	mapped := address.As16()
	return slices.Concat(raw, make([]byte, 4), mapped[:], make([]byte, 4))
}

// loopbackDestination is [worker.destination] for a sandbox in the host's network. It fails as a network of its own would.
func (w *worker) loopbackDestination(s socket, raw []byte) ([]byte, error) {
	to, isIP := ipAddress(raw)
	switch {
	case !s.isIP() || s.option(unix.SOL_SOCKET, unix.SO_PROTOCOL) != unix.IPPROTO_TCP:
		return nil, unix.EACCES
	case familyOf(raw) == unix.AF_UNSPEC:
		return raw, nil // which disconnects
	case !isIP || familyOf(raw) != s.family:
		return nil, unix.EAFNOSUPPORT
	}
	address, port := to.Addr().Unmap(), to.Port()
	switch address {
	case netip.IPv4Unspecified():
		address = ipv4Loopback
	case netip.IPv6Unspecified():
		address = netip.IPv6Loopback()
	}
	if !address.IsLoopback() {
		return nil, unix.ENETUNREACH
	}
	switch server, isOwn := w.own.find(s, func(own ownSocket) bool { return own.serves(address, port) }); {
	case isOwn && server.isSigned:
		if err := w.sign(s); err != nil {
			return nil, err
		}
	case isOwn, address == ipv4Loopback && port == w.Sockets.ProxyPort && port != 0:
	case !w.reachesDirectly(address, port):
		return nil, unix.ECONNREFUSED
	}
	return rawAddress(s.family, address, port), nil
}

// reachesDirectly reports whether the command may connect to a server on the loopback outside the sandbox, with no proxy.
func (s *Supervisor) reachesDirectly(address netip.Addr, port uint16) bool {
	return (address == ipv4Loopback || address == netip.IPv6Loopback()) && slices.Contains(s.Sockets.HostPorts, port) && s.reachesHostPort(port) &&
		s.Policy.Decide(policy.ResolvedTo(netip.AddrPortFrom(address, port))).Verdict == policy.Allow
}

// reachesHostPort reports whether the policy lets the command connect to a port of the host's localhost.
func (s *Supervisor) reachesHostPort(port uint16) bool {
	return port != 0 && s.Policy.Decide(policy.Connect{Host: "localhost", Port: port}).Verdict == policy.Allow
}

func (own ownSocket) serves(address netip.Addr, port uint16) bool {
	bound := own.server.Addr().Unmap()
	return own.server.Port() == port &&
		(bound == address || bound.IsUnspecified() && (bound.Is4() == address.Is4() || own.isDualStack))
}

func (s socket) isDualStack() bool {
	bound, _ := ipAddress(s.name())
	return s.family == unix.AF_INET6 && bound.Addr() == netip.IPv6Unspecified() && s.option(unix.SOL_IPV6, unix.IPV6_V6ONLY) == 0
}

// sign gives a TCP socket the run's key for TCP MD5 signatures (RFC 2385).
// The kernel then drops every segment from a socket without it, and the reverse.
func (w *worker) sign(s socket) error {
	peers := []netip.Addr{netip.IPv4Unspecified(), netip.IPv6Unspecified()}
	if s.family == unix.AF_INET {
		peers = peers[:1]
	}
	for _, peer := range peers {
		signature := unix.TCPMD5Sig{Flags: unix.TCP_MD5SIG_FLAG_PREFIX}
		signature.Keylen = uint16(copy(signature.Key[:], w.signingKey))
		copy(unsafe.Slice((*byte)(unsafe.Pointer(&signature.Addr)), unsafe.Sizeof(signature.Addr)), rawAddress(s.family, peer, 0))
		if err := unix.SetsockoptTCPMD5Sig(s.fd, unix.SOL_TCP, unix.TCP_MD5SIG_EXT, &signature); err != nil {
			return err
		}
	}
	return nil
}
