package supervise

import (
	"cmp"
	"encoding/binary"
	"errors"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/policy"
)

func unixAddress(path string) []byte {
	return append(binary.NativeEndian.AppendUint16(nil, unix.AF_UNIX), path...)
}

// unixDestination is [worker.destination] for a Unix socket. In place of a path it returns /proc/thread-self/fd/N for
// the file that it checked, so that the command cannot swap the path for a link before the kernel looks it up.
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
		// This is what a stale socket file gives, which a server then removes before it binds.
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
