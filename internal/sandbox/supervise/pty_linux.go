package supervise

import (
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/inner"
)

// Without mounts, /dev/pts also has the user's other terminals. So Landlock grants none of it,
// and the supervisor opens those whose master side a process of the sandbox holds.

// terminalOf returns the number of the terminal whose master a descriptor is. Its process is a directory of /proc.
func terminalOf(process, fd string) (index uint64, isMaster bool) {
	text, _ := os.ReadFile(process + "fdinfo/" + fd)
	info := status(text)
	if !info.has("tty-index") {
		return 0, false
	}
	return info.number("tty-index", 0, 10), true
}

// isOwnTerminal reports whether the place is the command's terminal, or one that it made.
func (w *worker) isOwnTerminal(p *place) bool {
	if p.kind != unix.S_IFCHR || unix.Major(p.device) != ptyMajor {
		return false
	}
	holdsMaster := func(id int) bool {
		process := procDir + "/" + strconv.Itoa(id) + "/"
		files, _ := os.ReadDir(process + "fdinfo")
		return slices.ContainsFunc(files, func(file os.DirEntry) bool {
			index, isMaster := terminalOf(process, file.Name())
			return isMaster && index == uint64(unix.Minor(p.device))
		})
	}
	if w.streamAccess(p.fileInfo) != 0 || holdsMaster(w.caller.id) {
		return true
	}
	others, _ := inner.Descendants(w.stagePID)
	return slices.ContainsFunc(others, holdsMaster)
}

// openPeer serves TIOCGPTPEER, which opens the other side of a master.
func (w *worker) openPeer(flags int) error {
	index, isMaster := terminalOf(w.caller.path(""), strconv.Itoa(w.call.at.dir))
	if !isMaster {
		return errContinue
	}
	w.call.flags = flags & (unix.O_ACCMODE | unix.O_NOCTTY | unix.O_NONBLOCK | unix.O_CLOEXEC)
	p, err := w.find(operand{unix.AT_FDCWD, "/dev/pts/" + strconv.FormatUint(index, 10)}, false)
	if err == nil {
		err = w.mayOpen(&p)
	}
	if err != nil {
		return err
	}
	fd, err := w.openFile(&p)
	if err != nil {
		return err
	}
	return w.give(fd)
}
