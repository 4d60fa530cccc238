package supervise

import (
	"cmp"
	"encoding/binary"
	"errors"
	"strconv"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/policy"
)

// socket is a copy of one of the caller's sockets, held until the end of the call. A call on a socket
// is never let continue, since another thread can put a different one under the same number.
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

func unixAddress(path string) []byte {
	return append(binary.NativeEndian.AppendUint16(nil, unix.AF_UNIX), path...)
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

func (w *worker) unixDestination(s socket, address []byte) ([]byte, error) {
	if familyOf(address) != unix.AF_UNIX || len(address) == 2 {
		return address, nil // which names no socket
	}
	if len(address) > unix.SizeofSockaddrUnix {
		return nil, unix.EINVAL
	}
	name := inner.SocketPath(address)
	if name == "" {
		if w.Sockets.Abstract && !w.own.hasAbstract(s, address) {
			return nil, unix.EPERM // as from Landlock
		}
		return address, nil
	}
	p, err := w.find(operand{unix.AT_FDCWD, name}, true)
	if err != nil {
		return nil, err
	}
	held := unixAddress("/proc/thread-self/fd/" + strconv.Itoa(p.file))
	switch view := w.look(&p); {
	case view.Access == policy.NoAccess:
		return nil, unix.EACCES
	case !w.Sockets.Pathname, view.Grant != nil && view.Grant.Kind == policy.Socket, w.isPrivate(&p), w.own.hasFile(p.fileInfo):
		return held, nil
	case p.kind != unix.S_IFSOCK || isAbandoned(held):
		// Servers take this as leave to replace the file.
		return nil, unix.ECONNREFUSED
	}
	return nil, unix.EACCES
}

// isPrivate reports whether a place is on a file system that only the sandbox has.
func (w *worker) isPrivate(p *place) bool {
	if !w.hasOwnMounts || p.mount == nil || p.mount.system != unix.TMPFS_MAGIC {
		return false
	}
	view := w.look(p)
	return view.Private() && p.mount.view.Private()
}

// isAbandoned reports whether no socket is behind a file. A server does not notice: connecting a datagram socket sends nothing.
func isAbandoned(address []byte) bool {
	probe, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(probe)
	return errors.Is(socket{fd: probe}.withAddress(unix.SYS_CONNECT, address), unix.ECONNREFUSED)
}

func (w *worker) connect() error {
	// Where only the gateway needs this call, the sandbox's own network holds whatever its arguments become.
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

// startConnect connects without waiting, which only a flag that the command shares can ask for.
func (s socket) startConnect(address []byte, blocks bool) error {
	if blocks {
		_ = unix.SetNonblock(s.fd, true)
		defer func() { _ = unix.SetNonblock(s.fd, false) }()
	}
	return s.withAddress(unix.SYS_CONNECT, address)
}

// bindUnnamed serves a bind that makes no file.
func (w *worker) bindUnnamed() error {
	if w.keepsSockets {
		w.kept.releaseClosed()
	}
	if !w.Sockets.Abstract || familyOf(w.call.data) != unix.AF_UNIX {
		// Should the address become a path, Landlock refuses it where that matters. The socket would not count as the sandbox's.
		return errContinue
	}
	s, err := w.socket()
	if err != nil {
		return err
	}
	if s.family != unix.AF_UNIX {
		return unix.EINVAL
	}
	if err := s.withAddress(unix.SYS_BIND, w.call.data); err != nil {
		return err
	}
	return w.own.add(s, ownSocket{kind: s.kind, abstract: string(s.name())})
}

// socketWait is the waiting that a call on a blocking socket would do in the kernel.
type socketWait struct {
	*worker
	fd     int
	blocks bool
	// deadline is from SO_SNDTIMEO, or zero.
	deadline time.Time
	// signalled counts the checks in a row at which the caller's process had a signal pending.
	signalled int
}

func (w *worker) waitOn(s socket, sendFlags int) *socketWait {
	flags, _ := unix.FcntlInt(uintptr(s.fd), unix.F_GETFL, 0)
	return &socketWait{worker: w, fd: s.fd, blocks: flags&unix.O_NONBLOCK == 0 && sendFlags&unix.MSG_DONTWAIT == 0}
}

// untilWritable returns nil when the call is to be tried again, and otherwise its result: notReady if it may not wait longer.
func (w *socketWait) untilWritable(notReady error) error { return w.await(w.fd, notReady) }

// briefly is untilWritable for what poll cannot tell of.
func (w *socketWait) briefly(notReady error) error { return w.await(-1, notReady) }

func (w *socketWait) await(fd int, notReady error) (result error) {
	const intervalMillis = 10
	if !w.blocks {
		return notReady
	}
	if limit, err := unix.GetsockoptTimeval(w.fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO); err == nil && limit.Nano() > 0 && w.deadline.IsZero() {
		w.deadline = time.Now().Add(time.Duration(limit.Nano()))
	}
	result = unix.ENOBUFS
	w.standAside(func() {
		for {
			ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, intervalMillis)
			if result = nil; ready > 0 {
				return
			}
			if result = w.interruption(notReady); result != nil || fd < 0 {
				return
			}
		}
	})
	return result
}

// interruption returns what ends the wait, or nil.
func (w *socketWait) interruption(notReady error) error {
	errno, limited := interruption(w.caller, &w.signalled), !w.deadline.IsZero()
	switch {
	case w.ctx.Err() != nil || !w.listener.waiting(w.call.id), errno != 0 && limited:
		return unix.EINTR
	case errno != 0:
		return errno
	case limited && time.Now().After(w.deadline):
		return notReady
	}
	return nil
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

// boundAt notes that the sandbox has made the socket file at a place. No name may have moved since.
func (w *worker) boundAt(p *place) error {
	if !w.Sockets.Pathname {
		return nil
	}
	file, err := w.openPath(p.dir, p.name, unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil // it has been removed already
	}
	info, err := w.stat(file, "")
	if err != nil || info.kind != unix.S_IFSOCK {
		return cmp.Or(err, unix.Close(file))
	}
	w.own.addFile(file, info, w.pool.most)
	return nil
}
