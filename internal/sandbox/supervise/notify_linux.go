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

// errContinue is the result of a call that the kernel is to make, with its arguments as they then are.
var errContinue = errors.New("the kernel decides")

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

// deserted reports whether no process is left that could call.
func (l listener) deserted() bool {
	wait := []unix.PollFd{{Fd: int32(l)}}
	_, _ = unix.Poll(wait, 0)
	return wait[0].Revents&unix.POLLHUP != 0
}

// replaceWith closes the listener but keeps its number taken, so that workers which still use it fail.
func (l listener) replaceWith(fd int) { _ = unix.Dup3(fd, int(l), unix.O_CLOEXEC) }

// answer ends a call, which returns value if result is nil. It can fail only if the caller is gone.
func (l listener) answer(id uint64, value int, result error) {
	response := struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}{id: id}
	switch {
	case result == nil:
		response.value = int64(value)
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

// install gives the caller a copy of fd, and returns its number there. The call still has to be answered.
func (l listener) install(id uint64, fd, openFlags int) (int, error) {
	request := struct {
		id                     uint64
		_, source, _, newFlags uint32
	}{id: id, source: uint32(fd), newFlags: uint32(openFlags & unix.O_CLOEXEC)}
	number, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(l), unix.SECCOMP_IOCTL_NOTIF_ADDFD, uintptr(unsafe.Pointer(&request)))
	if errno != 0 {
		return -1, errno
	}
	return int(number), nil
}
