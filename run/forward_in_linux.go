package run

import (
	"context"
	"errors"
	"net"
	"os"

	"github.com/cordonc/cordonc/policy"
)

// forwardIn takes a port of the host, and leads its clients to the same port of the sandbox.
func (n *network) forwardIn(rules *policy.Network, port uint16) (err error) {
	if rules.Publishes(port) {
		var listener *net.TCPListener
		if listener, err = listen(net.ListenConfig{}, "", port); err == nil {
			n.server.ForwardIn(listener, func(ctx context.Context) (net.Conn, error) { return n.namespace.dialPublished(ctx, port) })
		}
	} else {
		err = onLoopback(net.ListenConfig{}, port, func(listener *net.TCPListener) {
			n.server.ForwardIn(listener, func(ctx context.Context) (net.Conn, error) { return n.namespace.dial(ctx, port) })
		})
	}
	if err == nil {
		return nil
	}
	hint := "stop what listens there, or change " + rules.ListenAttribute(port)
	if errors.Is(err, os.ErrPermission) {
		hint = "a port below 1024 needs root, so put a higher one in " + rules.ListenAttribute(port)
	}
	return setupError(hint, "cannot offer port %d to the host: %v", port, err)
}

// dialPublished connects to a server of the sandbox from 127.0.0.2, because servers
// such as Redis and PostgreSQL are often set to trust whatever comes from 127.0.0.1 or ::1.
func (ns *namespace) dialPublished(ctx context.Context, port uint16) (net.Conn, error) {
	dialer := net.Dialer{Control: ns.Enter, LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 2)}}
	conn, err := dialer.DialContext(ctx, "tcp", policy.Connect{Host: ipv4Loopback, Port: port}.String())
	if err != nil {
		// The loopback has no second address for a server that has only IPv6.
		dialer.LocalAddr = nil
		return dialer.DialContext(ctx, "tcp", policy.Connect{Host: ipv6Loopback, Port: port}.String())
	}
	return conn, nil
}
