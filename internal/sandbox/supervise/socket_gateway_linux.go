package supervise

import (
	"errors"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/internal/sandbox/proxy"
	"github.com/cordonc/cordonc/policy"
)

// localDialWait is how long a connect waits to learn whether this machine has a server at a port.
const localDialWait = 20 * time.Millisecond

// gatewayDestination returns where the call connects to, if that is for the gateway.
func (w *worker) gatewayDestination() (_ netip.AddrPort, carried bool) {
	to, isIP := ipAddress(w.call.data)
	if w.Gateway == nil || !isIP {
		return to, false
	}
	to = netip.AddrPortFrom(hostmatch.OneAddress(to.Addr()).Range.Addr(), to.Port())
	return to, w.Gateway.Carries(to)
}

// needsGateway reports whether a socket's connection to an address that the gateway carries would otherwise find no server.
func (w *worker) needsGateway(s socket, to netip.AddrPort) bool {
	if s.family != familyOf(w.call.data) || s.option(unix.SOL_SOCKET, unix.SO_PROTOCOL) != unix.IPPROTO_TCP {
		return false
	}
	_, isOwn := w.own.find(s, func(own ownSocket) bool { return to.Addr().IsLoopback() && own.serves(to.Addr(), to.Port()) })
	return !isOwn
}

// connectThroughGateway starts a connection, and returns the address that the socket is connecting to.
func (w *worker) connectThroughGateway(s socket, to netip.AddrPort, blocks bool) ([]byte, error) {
	pending, err := w.Gateway.Prepare(to)
	if err != nil {
		return nil, err
	}
	address := rawAddress(s.family, pending.Address.Addr(), pending.Address.Port())
	copied, err := unix.FcntlInt(uintptr(s.fd), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		pending.Cancel()
		return nil, err
	}
	// Any other result is about an earlier connect, or the socket's options.
	if err = s.startConnect(address, blocks); !errors.Is(err, unix.EINPROGRESS) {
		_ = unix.Close(copied)
		pending.Cancel()
		return address, err
	}
	connected := make(chan bool, 1)
	go w.complete(pending, socket{fd: copied}, connected)
	if !pending.IsLocal() {
		return address, err
	}
	// Programs poll a local port until its server is up, and TCP would tell them only after a second.
	select {
	case ok := <-connected:
		if !ok {
			s.disconnect()
			return nil, unix.ECONNREFUSED
		}
	case <-time.After(localDialWait):
	}
	return address, err
}

// disconnect takes back a connect that is under way, and the error that this leaves.
func (s socket) disconnect() {
	_ = s.withAddress(unix.SYS_CONNECT, make([]byte, unix.SizeofSockaddrInet4)) // AF_UNSPEC
	s.option(unix.SOL_SOCKET, unix.SO_ERROR)
}

// complete takes over a copy of the socket, and holds it only while it connects.
func (s *Supervisor) complete(pending *proxy.Pending, client socket, result chan<- bool) {
	own, _ := ipAddress(client.name())
	pending.Complete(unmapped(own), func() bool {
		peer, _ := ipAddress(client.address(unix.SYS_GETPEERNAME))
		connected := unmapped(peer) == pending.Address
		if connected {
			s.kept.release(client)
		}
		_ = unix.Close(client.fd)
		result <- connected
		return connected
	})
}

func mayAllowLoopback(rules *policy.Network) bool {
	return rules.AnyHost || slices.ContainsFunc(slices.Concat(rules.Allow.List, rules.Endpoints.List), func(rule *hostmatch.Rule) bool {
		return rule.Name == "" || rule.IsLocalhost()
	})
}
