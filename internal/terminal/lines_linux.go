package terminal

import (
	"cmp"
	"os"

	"golang.org/x/sys/unix"
)

// InLineMode calls use while the terminal echoes and delivers whole lines.
// What was typed before, or is left over afterwards, is discarded.
func InLineMode(terminal *os.File, use func()) error {
	raw, err := terminal.SyscallConn()
	if err != nil {
		return err
	}
	var saved *unix.Termios
	controlErr := raw.Control(func(fd uintptr) {
		if saved, err = unix.IoctlGetTermios(int(fd), unix.TCGETS); err != nil {
			return
		}
		lines := *saved
		lines.Iflag |= unix.ICRNL
		lines.Oflag |= unix.OPOST | unix.ONLCR
		lines.Lflag |= unix.ICANON | unix.ECHO | unix.ECHOE | unix.ISIG
		lines.Cc[unix.VSUSP] = 0
		err = unix.IoctlSetTermios(int(fd), unix.TCSETSF, &lines)
	})
	if err = cmp.Or(controlErr, err); err != nil {
		return err
	}
	use()
	return raw.Control(func(fd uintptr) { _ = unix.IoctlSetTermios(int(fd), unix.TCSETSF, saved) })
}
