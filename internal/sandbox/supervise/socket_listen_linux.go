package supervise

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/policy"
)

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
	// A socket that listened before the sandbox had it comes from socket activation, and the service manager has chosen who may connect.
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
	// A port that the policy allows stays unsigned, because the proxy connects to it without the key. An endpoint's port is
	// signed all the same, or the command could listen there and receive the credential from the proxy.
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

// listenInOwnNetwork serves listen where that needs no judging, and notes the server.
func (w *worker) listenInOwnNetwork(s socket, backlog int) error {
	if err := unix.Listen(s.fd, backlog); err != nil {
		return err
	}
	server, _ := ipAddress(s.name())
	return w.own.add(s, ownSocket{server: server, isDualStack: s.isDualStack()})
}
