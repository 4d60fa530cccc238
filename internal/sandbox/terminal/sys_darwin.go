package terminal

import "golang.org/x/sys/unix"

const (
	getModes = unix.TIOCGETA
	setModes = unix.TIOCSETA
)

// Suspend stops this process, with its whole process group if asked, and
// returns when it is continued. It uses SIGSTOP, because once os/signal has
// handled SIGTSTP it cannot bring the default action back.
func Suspend(wholeGroup bool) {
	target := unix.Getpid()
	if wholeGroup {
		target = 0
	}
	_ = unix.Kill(target, unix.SIGSTOP)
}

// waitForInput blocks until fd has input, or reports false once stopped is
// readable. On macOS poll does not work on devices.
func waitForInput(fd, stopped int) (bool, error) {
	if max(fd, stopped) >= unix.FD_SETSIZE {
		return false, unix.EMFILE
	}
	var fds unix.FdSet
	fds.Set(fd)
	fds.Set(stopped)
	_, err := unix.Select(max(fd, stopped)+1, &fds, nil, nil, nil)
	return !fds.IsSet(stopped), err
}

func restartOutput(fd int) { _ = unix.IoctlSetInt(fd, unix.TIOCSTART, 0) }
