package terminal

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// writeWatch notices writes to a terminal's own device file, as opposed to /dev/tty.
type writeWatch struct{ inotify int }

// watchWrites uses inotify on the terminal's device, such as /dev/pts/3. The dialog's own writes must not count,
// so it returns nil unless fd was opened as /dev/tty, which is another inode.
func watchWrites(fd int) *writeWatch {
	var opened unix.Stat_t
	device, err := unix.IoctlGetUint32(fd, unix.TIOCGDEV)
	if err != nil || unix.Fstat(fd, &opened) != nil || opened.Rdev == uint64(device) {
		return nil
	}
	const pseudoTerminals = 136
	major, minor := unix.Major(uint64(device)), unix.Minor(uint64(device))
	path := fmt.Sprintf("/dev/char/%d:%d", major, minor)
	if major == pseudoTerminals {
		path = fmt.Sprintf("/dev/pts/%d", minor)
	}
	inotify, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	_, _ = unix.InotifyAddWatch(inotify, path, unix.IN_MODIFY)
	return &writeWatch{inotify}
}

// seen reports whether there was a write since the last call. The kernel merges them into one event.
func (w *writeWatch) seen() bool {
	if w == nil {
		return false
	}
	n, _ := unix.Read(w.inotify, make([]byte, 16*unix.SizeofInotifyEvent))
	return n > 0
}

func (w *writeWatch) close() {
	if w != nil {
		_ = unix.Close(w.inotify)
	}
}
