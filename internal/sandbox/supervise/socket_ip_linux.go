package supervise

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/policy/hostmatch"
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
	case address != ipv4Loopback && address != netip.IPv6Loopback(), !slices.Contains(w.Sockets.HostPorts, port), !w.reachesHostPort(port),
		w.Policy.Decide(policy.ResolvedTo(netip.AddrPortFrom(address, port))).Verdict != policy.Allow:
		return nil, unix.ECONNREFUSED
	}
	return rawAddress(s.family, address, port), nil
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

func (w *worker) listen() error {
	s, err := w.socket()
	if w.keepsSockets && errors.Is(err, errNotKept) {
		return nil // a second listen, which could only change the length of the queue
	} else if err != nil {
		return err
	}
	backlog := int(int32(w.call.numbers[0]))
	switch {
	case !w.Sockets.IP && s.isIP():
		err = w.listenInOwnNetwork(s, backlog)
	case !w.Sockets.IP && !w.keepsSockets:
		return errContinue
	case !w.Sockets.IP || s.family == unix.AF_UNIX:
		err = unix.Listen(s.fd, backlog)
	case s.isIP():
		err = w.listenOnLoopback(s, backlog)
	default:
		err = unix.EACCES
	}
	if err == nil {
		w.kept.release(s)
	}
	return err
}

// listenOnLoopback keeps other machines from a server whatever address it is bound to, unless its port
// is published, and other programs too unless the policy names its port.
func (w *worker) listenOnLoopback(s socket, backlog int) error {
	const loopbackIndex = 1
	bound, _ := ipAddress(s.name())
	port := bound.Port()
	// One that listens, and not by the sandbox's doing, is the service manager's, which has chosen who may connect.
	if s.option(unix.SOL_SOCKET, unix.SO_ACCEPTCONN) != 0 {
		if _, isOwn := w.own.find(s, func(own ownSocket) bool { return own.server == bound }); !isOwn {
			return nil
		}
	}
	isPublished := w.Policy.Network.Publishes(port)
	if !isPublished && s.option(unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX) != loopbackIndex {
		if err := unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX, loopbackIndex); err != nil {
			return err
		}
	}
	own := ownSocket{isDualStack: s.isDualStack()}
	// The proxy connects to a port that the policy allows, and does not sign. It must not take an endpoint's credential to the command.
	isEndpoint := slices.ContainsFunc(w.Policy.Network.Endpoints.List, func(e *hostmatch.Rule) bool { return e.Port == port && e.IsLoopback() })
	if !slices.ContainsFunc(w.Policy.Network.ListenPorts, func(p policy.Port) bool { return p.Number == port }) && (isEndpoint || !w.reachesHostPort(port)) {
		if w.sign(s) != nil {
			return unix.EACCES // a kernel without TCP_MD5SIG
		}
		own.isSigned = true
	}
	// With SO_REUSEPORT it could share the port with a server of the host, and take its clients.
	_, sharesWithOwn := w.own.find(s, func(other ownSocket) bool { return port != 0 && other.server == bound })
	if !sharesWithOwn && s.option(unix.SOL_SOCKET, unix.SO_REUSEPORT) != 0 {
		_ = unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_REUSEPORT, 0)
		defer func() { _ = unix.SetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_REUSEPORT, 1) }()
	}
	if err := unix.Listen(s.fd, backlog); err != nil {
		return err
	}
	own.server, _ = ipAddress(s.name())
	// A socket keeps the name of a port that connect chose and gave up again, and listen then chooses another.
	if isPublished && own.server.Port() != port {
		_ = unix.Shutdown(s.fd, unix.SHUT_RDWR)
		return unix.EADDRINUSE
	}
	return w.own.add(s, own)
}

// sign gives a TCP socket the run's key (RFC 2385). The kernel then drops every segment from a socket without it, and the reverse.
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
