package supervise

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// Device numbers, from the kernel's devices.txt.
const (
	memoryMajor   = 1
	terminalMajor = 5
	ptyMajor      = 136
)

// openDevice opens a device. Many remember the namespaces of their opener, so the stage opens all but the plainest.
func (w *worker) openDevice(p *place) (int, error) {
	w.call.takesTerminal = w.takesTerminal(p)
	switch {
	case p.kind == unix.S_IFCHR && p.device == unix.Mkdev(terminalMajor, 0):
		return w.openControllingTerminal()
	case p.kind == unix.S_IFCHR && unix.Major(p.device) == memoryMajor, p.mount == nil:
		return w.reopen(p.file, w.call.flags)
	}
	return w.openByStage(p)
}

// openByStage has the stage open the file by its name, which has to lead to it still.
func (w *worker) openByStage(p *place) (int, error) {
	fd, err := w.hold(w.stage.Open(p.path, w.call.flags))
	if err != nil {
		return -1, err
	}
	if opened, _ := w.stat(fd, ""); !opened.sameFile(p.fileInfo) {
		return -1, unix.ENOENT
	}
	return fd, nil
}

// openControllingTerminal opens what /dev/tty means to the caller.
func (w *worker) openControllingTerminal() (int, error) {
	state, err := w.caller.status(w.buffer[:])
	if err != nil {
		return -1, err
	}
	switch terminal := w.caller.terminal(); {
	case terminal == 0:
	case state.number("NSsid", w.inSandbox(), 10) == uint64(w.stagePID):
		return w.hold(w.stage.Open("/dev/tty", w.call.flags))
	case unix.Major(terminal) == ptyMajor:
		return w.hold(w.stage.Open("/dev/pts/"+strconv.Itoa(int(unix.Minor(terminal))), w.call.flags))
	}
	return -1, unix.ENXIO
}
