package supervise

import (
	"encoding/binary"
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// socket is a copy of one of the caller's sockets, held until the end of the call. The supervisor makes a call that it has
// checked on this copy. If it let the call continue, another thread could first dup2 a different socket to the same number.
type socket struct {
	fd, family, kind int
}

func (s socket) option(level, name int) int {
	value, _ := unix.GetsockoptInt(s.fd, level, name)
	return value
}

func (s socket) network() uint64 {
	cookie, _ := unix.GetsockoptUint64(s.fd, unix.SOL_SOCKET, unix.SO_NETNS_COOKIE)
	return cookie
}

func (s socket) isIP() bool { return s.family == unix.AF_INET || s.family == unix.AF_INET6 }

// withAddress makes bind or connect with a raw address.
func (s socket) withAddress(trap uintptr, address []byte) error {
	if _, _, errno := unix.Syscall(trap, uintptr(s.fd), uintptr(unsafe.Pointer(unsafe.SliceData(address))), uintptr(len(address))); errno != 0 {
		return errno
	}
	return nil
}

// name returns the raw address that the socket is bound to.
func (s socket) name() []byte { return s.address(unix.SYS_GETSOCKNAME) }

// address makes getsockname or getpeername.
func (s socket) address(trap uintptr) []byte {
	address, length := make([]byte, unix.SizeofSockaddrAny), uint32(unix.SizeofSockaddrAny)
	_, _, errno := unix.Syscall(trap, uintptr(s.fd), uintptr(unsafe.Pointer(&address[0])), uintptr(unsafe.Pointer(&length)))
	if errno != 0 {
		return nil
	}
	return address[:min(int(length), len(address))]
}

// familyOf returns the family of a raw address, or -1 if it is too short for one.
func familyOf(address []byte) int {
	if len(address) < 2 {
		return -1
	}
	return int(binary.NativeEndian.Uint16(address))
}

// socket returns the socket that the call is about.
func (w *worker) socket() (s socket, err error) {
	switch number := w.call.at.dir; {
	case number < 0:
		return s, unix.EBADF
	case w.keepsSockets:
		s.fd, err = w.hold(w.keptSocket(number))
	default:
		s.fd, err = w.hold(w.caller.file(number))
	}
	if err != nil {
		return s, err
	}
	if !w.listener.waiting(w.call.id) {
		return s, unix.ESRCH
	}
	s.family, err = unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_DOMAIN)
	s.kind = s.option(unix.SOL_SOCKET, unix.SO_TYPE)
	return s, err
}

// destination judges an address that a socket is to connect or send to, and returns the one to give the kernel.
func (w *worker) destination(s socket, address []byte) ([]byte, error) {
	switch {
	case s.family == unix.AF_UNIX:
		return w.unixDestination(s, address)
	case w.Sockets.IP:
		return w.loopbackDestination(s, address)
	case s.family == unix.AF_NETLINK && len(address) >= unix.SizeofSockaddrNetlink && binary.NativeEndian.Uint64(address[4:]) != 0:
		// Any port or group but the kernel's takes a privilege, which the supervisor has in the sandbox's network.
		return nil, unix.EPERM
	}
	return address, nil
}

func (w *worker) connect() error {
	// If only the gateway needs this call, it can continue: the network namespace confines it, whatever its arguments become.
	to, carried := w.gatewayDestination()
	if !carried && !w.Sockets.Any() {
		return errContinue
	}
	s, err := w.socket()
	if err != nil {
		return err
	}
	wait, held := w.waitOn(s, 0), len(w.held)
	var address []byte
	switch {
	case carried && w.needsGateway(s, to):
		if address, err = w.connectThroughGateway(s, to, wait.blocks); !errors.Is(err, unix.EINPROGRESS) && !errors.Is(err, unix.EALREADY) {
			return err
		}
		err = wait.untilWritable(err)
	case !w.Sockets.Any():
		return errContinue
	default:
		address, err = w.destination(s, w.call.data)
	}
	for err == nil {
		switch err = s.startConnect(address, wait.blocks); {
		case errors.Is(err, unix.EINPROGRESS), errors.Is(err, unix.EALREADY):
			if err = wait.untilWritable(err); err == nil {
				continue
			}
		case errors.Is(err, unix.EAGAIN) && s.family == unix.AF_UNIX:
			// The server's queue is full. Its name may be another's by the next try.
			if err = wait.briefly(err); err == nil {
				w.releaseFrom(held)
				address, err = w.destination(s, w.call.data)
				continue
			}
		}
		if err == nil || errors.Is(err, unix.EINPROGRESS) {
			w.kept.release(s)
		}
		break
	}
	return err
}

// startConnect connects without waiting. connect has no MSG_DONTWAIT, so a blocking socket gets O_NONBLOCK for a moment,
// which the command's descriptor shares.
func (s socket) startConnect(address []byte, blocks bool) error {
	if blocks {
		_ = unix.SetNonblock(s.fd, true)
		defer func() { _ = unix.SetNonblock(s.fd, false) }()
	}
	return s.withAddress(unix.SYS_CONNECT, address)
}

// serveSocket serves the calls that are about nothing but a socket.
func (w *worker) serveSocket() error {
	switch w.call.op {
	case opConnect:
		return w.connect()
	case opListen:
		return w.listen()
	case opSocket:
		return w.makeSocket()
	case opSocketpair:
		return w.makePair()
	}
	return w.send()
}
