package supervise

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/policy/systable"
)

// listener is the descriptor on which the kernel reports calls. See seccomp_unotify(2).
type listener int

// notification is struct seccomp_notif.
type notification struct {
	id     uint64
	thread uint32
	_      uint32
	number uint32
	_      uint32
	_      uint64
	args   systable.Args
}

// The results of a call, beside nil for success and an errno.
var (
	errContinue = errors.New("the kernel decides")
	errAnswered = errors.New("the answer is sent separately")
)

func (l listener) ioctl(request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), request, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

// wakeInPlace has caller and supervisor take turns on one processor. Before Linux 6.6 it does nothing.
func (l listener) wakeInPlace() {
	_ = unix.IoctlSetInt(int(l), unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
}

func (l listener) receive(n *notification) error {
	*n = notification{}
	return l.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(n))
}

// waiting reports whether the call is still waiting, and so whether its thread's id still names it.
func (l listener) waiting(id uint64) bool {
	return l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&id)) == nil
}

// answer ends a call. It can fail only if the caller is gone.
func (l listener) answer(id uint64, result error) {
	response := struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}{id: id}
	switch {
	case result == nil:
	case errors.Is(result, errAnswered):
		return
	case errors.Is(result, errContinue):
		response.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	default:
		errno, isErrno := errors.AsType[unix.Errno](result)
		if !isErrno {
			errno = unix.EACCES
		}
		response.errno = -int32(errno)
	}
	_ = l.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response))
}

// give ends an open with a copy of fd, and closes fd. It returns the call's result.
func (l listener) give(id uint64, fd, openFlags int) error {
	defer unix.Close(fd)
	request := struct {
		id                         uint64
		flags, source, _, newFlags uint32
	}{id: id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(fd), newFlags: uint32(openFlags & unix.O_CLOEXEC)}
	if err := l.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&request)); err != nil {
		return err
	}
	return errAnswered
}
