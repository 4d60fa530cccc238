package proxy

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
	"slices"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/policy"
)

// Gateway carries the connections of clients that know of no proxy. The supervisor brings it each one.
//
// The client's socket is sent to a port of the loopback that ignores it, and so stays connecting while its host is dialled.
// If that works, the gateway connects back from that port, which TCP takes as a simultaneous open. If not, the
// port closes, and the client is refused when it next tries. So no client is told of a connection that does not exist.
type Gateway struct {
	Resolver
	Server *Server
	// Enter moves a new socket to the sandbox's network, if that is not the machine's own.
	Enter func(network, address string, conn syscall.RawConn) error
	// DirectPorts are those of the loopback that lead outside without the gateway.
	DirectPorts []uint16

	isOpen atomic.Bool
}

// Open says that the fields are set. Until then the gateway carries nothing.
func (g *Gateway) Open() { g.isOpen.Store(true) }

// Carries reports whether a connection is for the gateway, unless the sandbox itself has a server there.
func (g *Gateway) Carries(to netip.AddrPort) bool {
	return g.isOpen.Load() && to.Port() != 0 && (!to.Addr().IsLoopback() ||
		!slices.Contains(g.DirectPorts, to.Port()) && g.Dialer.Policy.Decide(g.destination(to)).Verdict == policy.Allow)
}

func (g *Gateway) destination(to netip.AddrPort) policy.Connect {
	address := hostmatch.Pattern{Hosts: hostmatch.OneAddress(to.Addr()), Port: to.Port()}
	if endpoint := g.Dialer.Policy.Network.Endpoints.Covering(address); address.IsLocalhost() && (endpoint == nil || endpoint.Name != "") {
		return policy.Connect{Host: "localhost", Port: to.Port()}
	}
	return policy.Connect{Host: g.hostAt(to.Addr()), Port: to.Port()}
}

// Pending is a connection that waits for its host. It takes one call of either Complete or Cancel.
type Pending struct {
	// Address is where the client's socket is to connect.
	Address netip.AddrPort

	gateway *Gateway
	to      policy.Connect
	// silent reserves Address, and drops the packets that come to it.
	silent net.Listener
}

// Prepare readies a connection to an address of the sandbox's. Its error is the errno for the client.
func (g *Gateway) Prepare(to netip.AddrPort) (*Pending, error) {
	d, p := g.Dialer, &Pending{gateway: g, to: g.destination(to)}
	if d.Ask == nil && d.Policy.Decide(p.to).Verdict != policy.Allow {
		_, _ = d.admit(g.Server.ctx, p.to) // for its observer
		return nil, unix.ECONNREFUSED
	}
	select {
	case g.Server.budget.clients <- struct{}{}:
	default:
		return nil, unix.ENOBUFS
	}
	if err := p.listen(to.Addr().Is4()); err != nil {
		p.Cancel()
		return nil, errors.Join(err, unix.ENETUNREACH)
	}
	return p, nil
}

func (p *Pending) listen(isIPv4 bool) (err error) {
	// The listener must reserve its port but answer nothing. With IP_MINTTL at 255, it drops the client's SYN, whose TTL is 64.
	const highestTTL = 255
	local, level, minTTL := netip.IPv6Loopback(), unix.SOL_IPV6, unix.IPV6_MINHOPCOUNT
	if isIPv4 {
		// One address would run out of ports, since each stays taken for a minute after use.
		local, level, minTTL = netip.AddrFrom4([4]byte{127, 198, byte(rand.N(256)), byte(rand.N(256))}), unix.SOL_IP, unix.IP_MINTTL
	}
	config := net.ListenConfig{Control: p.gateway.socketWith(level, minTTL, highestTTL)}
	config.SetMultipathTCP(false)
	if p.silent, err = config.Listen(context.Background(), "tcp", netip.AddrPortFrom(local, 0).String()); err != nil {
		return err
	}
	p.Address = netip.AddrPortFrom(local, p.silent.Addr().(*net.TCPAddr).AddrPort().Port())
	// SO_REUSEPORT lets Complete bind the same port. Set before bind, it could have got a port that another server uses.
	control(p.silent.(*net.TCPListener), func(fd uintptr) { err = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1) })
	return err
}

// socketWith returns a Control function that gives a socket of the sandbox's network with an option set.
func (g *Gateway) socketWith(level, option, value int) func(string, string, syscall.RawConn) error {
	return func(network, address string, conn syscall.RawConn) (err error) {
		if g.Enter != nil {
			if err := g.Enter(network, address, conn); err != nil {
				return err
			}
		}
		controlErr := conn.Control(func(fd uintptr) {
			disableSocketPacing(fd)
			err = unix.SetsockoptInt(int(fd), level, option, value)
		})
		return errors.Join(controlErr, err)
	}
}

// IsLocal reports whether the host is this machine, which answers at once.
func (p *Pending) IsLocal() bool {
	pattern, _ := p.to.Pattern()
	return pattern.IsLoopback()
}

// Cancel gives the connection up.
func (p *Pending) Cancel() {
	if p.silent != nil {
		_ = p.silent.Close()
	}
	<-p.gateway.Server.budget.clients
}

// Complete dials the host, and carries the connection of the client at an address until it ends.
// It calls settled once, when the client's wait is over. That reports whether the client's own socket is what has been
// connected: had the client closed it, a server outside the sandbox could have taken its address.
func (p *Pending) Complete(client netip.AddrPort, settled func() bool) {
	s := p.gateway.Server
	outside, err := p.gateway.Dialer.Connect(s.ctx, p.to)
	if err != nil || !s.expectClient() {
		if settled(); err == nil {
			_ = outside.Close()
		}
		p.Cancel()
		return
	}
	back := net.Dialer{LocalAddr: net.TCPAddrFromAddrPort(p.Address), Control: p.gateway.socketWith(unix.SOL_SOCKET, unix.SO_REUSEPORT, 1), Timeout: dialTimeout}
	inside, err := back.DialContext(s.ctx, "tcp", client.String())
	if isClient := settled(); err != nil || !isClient {
		if err == nil {
			_ = inside.Close()
		}
		_ = outside.Close()
		s.delivering.Done()
		p.Cancel()
		return
	}
	_ = p.silent.Close()
	c := s.newClient(inside.(*net.TCPConn), p.Cancel)
	s.delivering.Done()
	defer c.Close()
	s.join(c, outside, c.delivered)
}

// expectClient has Close wait for a client that no listener accepts. It reports false if that is too late.
func (s *Server) expectClient() bool {
	s.starting.Lock()
	defer s.starting.Unlock()
	if s.closing.Err() != nil {
		return false
	}
	s.delivering.Add(1)
	return true
}
