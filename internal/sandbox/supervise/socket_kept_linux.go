package supervise

import (
	"errors"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// copiesDescriptors reports whether pidfd_getfd is allowed. Docker's default filter refuses it.
func copiesDescriptors() bool {
	_, err := unix.PidfdGetfd(-1, 0, 0)
	return errors.Is(err, unix.EBADF)
}

// keptSockets stands in for pidfd_getfd. The supervisor makes each socket, and keeps a copy until
// it connects or listens. Any longer, and its peer would not see the command close it.
type keptSockets struct {
	mutex   sync.Mutex
	sockets []keptSocket
}

type keptSocket struct {
	fd    int
	inode uint64
	// seenAt is the entry in /proc where the command last had it.
	seenAt string
}

// errNotKept is the result for a socket that already connects or listens, or that the command did not make.
var errNotKept error = unix.EISCONN

func inodeOf(fd int) uint64 {
	var info unix.Stat_t
	_ = unix.Fstat(fd, &info)
	return info.Ino
}

func (w *worker) descriptorEntry(number int) string {
	return w.caller.path("fd/" + strconv.Itoa(number))
}

// makeSocket serves socket.
func (w *worker) makeSocket() error {
	args := w.call.args
	kind := int(int32(args[1]))
	fd, err := unix.Socket(int(int32(args[0])), kind|unix.SOCK_CLOEXEC, int(int32(args[2])))
	if err != nil {
		return err
	}
	if w.value, err = w.listener.install(w.call.id, fd, kind); err != nil {
		_ = unix.Close(fd)
		return err
	}
	k := &w.kept
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.sockets = append(k.sockets, keptSocket{fd, inodeOf(fd), w.descriptorEntry(w.value)}); len(k.sockets) > w.pool.most {
		oldest := k.sockets[max(slices.IndexFunc(k.sockets, keptSocket.seemsClosed), 0)]
		k.drop(func(s keptSocket) bool { return s == oldest })
	}
	return nil
}

// makePair serves socketpair for datagrams. The pair that it gives keeps messages apart too, but cannot send to an address.
func (w *worker) makePair() error {
	args := w.call.args
	kind := int(int32(args[1]))
	if kind&socketTypeMask != unix.SOCK_DGRAM && kind&socketTypeMask != unix.SOCK_RAW {
		return errContinue
	}
	pair, err := unix.Socketpair(int(int32(args[0])), kind&^socketTypeMask|unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, int(int32(args[2])))
	if err != nil {
		return err
	}
	w.held = append(w.held, pair[:]...)
	for i, fd := range pair {
		if pair[i], err = w.listener.install(w.call.id, fd, kind); err != nil {
			return err
		}
	}
	return w.store(args[3], uint32(pair[0]), uint32(pair[1]))
}

// keptSocket returns a copy of one of the caller's sockets.
func (w *worker) keptSocket(number int) (int, error) {
	entry := w.descriptorEntry(number)
	var info unix.Stat_t
	switch err := unix.Stat(entry, &info); {
	case errors.Is(err, unix.ENOENT):
		return -1, unix.EBADF
	case err != nil:
		return -1, err
	case info.Mode&unix.S_IFMT != unix.S_IFSOCK:
		return -1, unix.ENOTSOCK
	}
	k := &w.kept
	k.mutex.Lock()
	defer k.mutex.Unlock()
	i := slices.IndexFunc(k.sockets, func(s keptSocket) bool { return s.inode == info.Ino })
	if i < 0 {
		return -1, errNotKept
	}
	k.sockets[i].seenAt = entry
	return unix.FcntlInt(uintptr(k.sockets[i].fd), unix.F_DUPFD_CLOEXEC, 0)
}

// seemsClosed is also true of a socket that has only moved to another number or process.
func (s keptSocket) seemsClosed() bool {
	var info unix.Stat_t
	return unix.Stat(s.seenAt, &info) != nil || info.Ino != s.inode
}

func (k *keptSockets) drop(matches func(keptSocket) bool) {
	k.sockets = slices.DeleteFunc(k.sockets, func(s keptSocket) bool {
		matched := matches(s)
		if matched {
			_ = unix.Close(s.fd)
		}
		return matched
	})
}

func (k *keptSockets) release(s socket) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if len(k.sockets) > 0 {
		inode := inodeOf(s.fd)
		k.drop(func(kept keptSocket) bool { return kept.inode == inode })
	}
}

// releaseClosed frees the addresses of sockets that were bound and then closed, which is how programs find a free port.
func (k *keptSockets) releaseClosed() {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.drop(func(s keptSocket) bool {
		name := socket{fd: s.fd}.name()
		address, isIP := ipAddress(name)
		return (address.Port() != 0 || !isIP && len(name) > 2) && s.seemsClosed()
	})
}

func (k *keptSockets) close() { k.drop(func(keptSocket) bool { return true }) }
