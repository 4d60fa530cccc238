package run

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"

	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/sandbox/proxy"
	"github.com/cordonc/cordonc/policy"
)

// firstProxyPort is below the ports that the kernel hands out, and no well-known server's.
const firstProxyPort = 23128

// namespace is the sandbox's own network, in which the runner listens and connects.
type namespace struct {
	inner.Network
	opening sync.WaitGroup
	// failure is why the command was not let start.
	failure error
	// gateway is nil unless clients need no proxy settings. The landlock backend has one too, but no resolverSocket.
	gateway        *proxy.Gateway
	resolverSocket net.PacketConn
}

// planGateway gives the run a gateway if it will have a proxy and can have a supervisor, and reports whether it did.
func planGateway(s *session) bool {
	rules := &s.Policy.Network
	if rules.Shared() || !rules.Proxied() && s.Observe == nil && !s.Policy.Policy.AsksForHosts() || s.noSupervisor() != nil {
		return false
	}
	s.network.namespace.gateway = new(proxy.Gateway)
	return true
}

// connectGateway completes the gateway, if there is one, and gives the dialer its resolver.
func (n *network) connectGateway(r *policy.Resolved, dialer *proxy.Dialer, ownNetwork bool) {
	g := n.namespace.gateway
	if g == nil {
		return
	}
	g.Server, g.Dialer, g.DirectPorts = n.server, dialer, append(forwardedPorts(&r.Network), n.proxyPort)
	g.Hostname, _ = os.Hostname()
	dialer.Resolver = &g.Resolver
	if ownNetwork {
		g.Enter = n.namespace.Enter
		n.namespace.serveNames()
	} else {
		// No dialer stands behind a forwarded port here, and an endpoint needs one.
		g.DirectPorts = slices.DeleteFunc(g.DirectPorts, func(port uint16) bool { return r.Network.Endpoints.Allowing(hostmatch.Localhost(port)) != nil })
	}
	g.Open()
}

// bridge joins the sandbox's loopback to the outside. The host's side is taken
// at once, and the sandbox's as soon as there is a stage to lend sockets.
func (n *network) bridge(s *session, dialer *proxy.Dialer, proxied bool) (err error) {
	rules, ns := &s.Policy.Network, &n.namespace
	if ns.Stage, err = s.files.socketTo(inner.NetworkFD, "network socket"); err != nil {
		return err
	}
	s.spec.ServeSockets = true
	if proxied {
		taken := slices.Concat(forwardedPorts(rules), numbers(rules.ListenPorts))
		for n.proxyPort = firstProxyPort; slices.Contains(taken, n.proxyPort); {
			n.proxyPort++
		}
	}
	for _, port := range rules.ListenPorts {
		if err := n.forwardIn(rules, port.Number); err != nil {
			return err
		}
	}
	ns.opening.Go(func() {
		if ns.failure = n.listenInside(s.Policy, dialer); ns.failure == nil {
			_ = ns.Ready() // If the stage has gone, the launcher says why.
		} else {
			_ = ns.Stage.Close()
		}
	})
	return nil
}

// forwardedPorts returns the ports of the sandbox's loopback that lead to the host's. Many
// clients never ask a proxy for localhost, so those in allow_hosts are among them.
func forwardedPorts(rules *policy.Network) []uint16 {
	ports, _ := rules.Allow.LocalhostPorts()
	for _, endpoint := range rules.Endpoints.List {
		if endpoint.IsLocalhost() {
			ports = append(ports, endpoint.Port)
		}
	}
	own := numbers(rules.ListenPorts)
	ports = slices.DeleteFunc(append(ports, numbers(rules.LoopbackPorts)...), func(port uint16) bool { return slices.Contains(own, port) })
	slices.Sort(ports)
	return slices.Compact(ports)
}

func (n *network) listenInside(r *policy.Resolved, dialer *proxy.Dialer) error {
	inside := net.ListenConfig{Control: n.namespace.Enter}
	for _, port := range forwardedPorts(&r.Network) {
		err := onLoopback(inside, port, func(listener *net.TCPListener) {
			n.server.ForwardOut(listener, dialer, policy.Connect{Host: "localhost", Port: port})
		})
		if err != nil {
			return err
		}
	}
	if n.proxyPort == 0 {
		return nil
	}
	listener, err := listen(inside, ipv4Loopback, n.proxyPort)
	if err != nil {
		return err
	}
	if proxiesLocalhost(r) {
		dialer = n.namespace.ownServersFirst(*dialer)
	}
	n.connectGateway(r, dialer, true)
	n.server.Proxy(listener, dialer)
	return nil
}

// onLoopback serves a port on both loopback addresses, or on the one that the machine has.
func onLoopback(config net.ListenConfig, port uint16, serve func(*net.TCPListener)) error {
	listener, err := listen(config, ipv4Loopback, port)
	if err != nil {
		return err
	}
	serve(listener)
	if listener, err := listen(config, ipv6Loopback, port); err == nil {
		serve(listener)
	}
	return nil
}

// dial connects to a server of the sandbox.
func (ns *namespace) dial(ctx context.Context, port uint16) (conn net.Conn, err error) {
	dialer := net.Dialer{Control: ns.Enter}
	for _, address := range []string{ipv4Loopback, ipv6Loopback} {
		if conn, err = dialer.DialContext(ctx, "tcp", policy.Connect{Host: address, Port: port}.String()); err == nil {
			break
		}
	}
	return conn, err
}

// ownServersFirst gives clients of the proxy one loopback, with the sandbox's servers and the host's.
func (ns *namespace) ownServersFirst(dialer proxy.Dialer) *proxy.Dialer {
	dialer.Dial = func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
		if address.Addr().IsLoopback() {
			if conn, err := ns.dial(ctx, address.Port()); err == nil {
				return conn, nil
			}
		}
		return new(net.Dialer).DialContext(ctx, "tcp", address.String())
	}
	return &dialer
}

func (ns *namespace) close() {
	_ = ns.Stage.Close()
	if ns.resolverSocket != nil {
		_ = ns.resolverSocket.Close()
	}
}

// settle waits for the listeners to be opened or given up, and has a failure reported as the run's.
func (ns *namespace) settle(s *session) {
	ns.opening.Wait()
	if ns.failure != nil && !errors.Is(ns.failure, io.EOF) && s.ending.abandoned == nil {
		s.ending.abandoned = setupError("", "cannot set up the sandbox's network: %v", ns.failure)
	}
}
