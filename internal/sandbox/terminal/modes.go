//go:build linux || darwin

package terminal

import "golang.org/x/sys/unix"

// Modes is a terminal's settings as the caller had them.
type Modes struct {
	Saved unix.Termios
}

// raw returns the settings under which every key reaches the relay untouched.
// Output stays as it was if other programs of a pipeline also write it.
func (m Modes) raw(keepOutput bool) *unix.Termios {
	t := m.Saved
	t.Iflag &^= unix.BRKINT | unix.PARMRK | unix.ISTRIP | unix.INLCR | unix.IGNCR | unix.ICRNL | unix.IXON
	t.Lflag &^= unix.ECHO | unix.ECHONL | unix.ICANON | unix.ISIG | unix.IEXTEN
	t.Cc[unix.VMIN], t.Cc[unix.VTIME] = 1, 0
	if !keepOutput {
		t.Oflag &^= unix.OPOST
	}
	return &t
}

// RestoreIfRaw puts the settings back, unless another program, such as the
// caller's shell, has chosen its own since the relay made the terminal raw.
func (m Modes) RestoreIfRaw(fd int) {
	current, err := unix.IoctlGetTermios(fd, getModes)
	if raw := m.raw(false); err == nil && current.Lflag == raw.Lflag && current.Iflag == raw.Iflag {
		_ = unix.IoctlSetTermios(fd, setModes, &m.Saved)
	}
}

// EndQuestion restarts the output of a terminal that was left in the middle of a question, and puts the settings back.
func (m Modes) EndQuestion(fd int) {
	restartOutput(fd)
	_ = unix.IoctlSetTermios(fd, setModes, &m.Saved)
	_, _ = unix.Write(fd, []byte(plainText))
}
