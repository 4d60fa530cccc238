package terminal

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	getModes = unix.TCGETS
	setModes = unix.TCSETS
)

// Suspend stops this process as Ctrl-Z would, with its whole process group if
// asked, and returns when it is continued. Where no shell could continue it,
// the kernel discards the signal and Suspend returns at once.
func Suspend(wholeGroup bool) {
	// Once os/signal has handled SIGTSTP, it cannot bring the default action back.
	type action struct{ handler, flags, restorer, mask uint64 }
	swap := func(next action) (previous action) {
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(unix.SIGTSTP),
			uintptr(unsafe.Pointer(&next)), uintptr(unsafe.Pointer(&previous)), unsafe.Sizeof(next.mask), 0, 0)
		return previous
	}
	const byDefault, ignore = 0, 1

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer swap(swap(action{handler: ignore}))
	if wholeGroup {
		_ = unix.Kill(0, unix.SIGTSTP)
	}
	swap(action{handler: byDefault})
	// A signal to the calling thread takes effect before the call returns.
	_ = unix.Tgkill(unix.Getpid(), unix.Gettid(), unix.SIGTSTP)
}

// waitForInput blocks until fd has input, or reports false once stopped is readable.
func waitForInput(fd, stopped int) (bool, error) {
	fds := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}, {Fd: int32(stopped), Events: unix.POLLIN}}
	_, err := unix.Poll(fds, -1)
	return fds[1].Revents == 0, err
}

func restartOutput(fd int) { _ = unix.IoctlSetInt(fd, unix.TCXONC, unix.TCOON) }
