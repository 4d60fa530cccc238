package supervise

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// fifos opens FIFOs on threads of their own, because that waits for the other end.
type fifos struct {
	mutex   sync.Mutex
	waiting map[int]bool
}

// open answers the call when it can, and closes the O_PATH descriptor fifo.
func (f *fifos) open(l listener, id uint64, fifo, flags int) {
	const mostWaiting = 256
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if len(f.waiting) == mostWaiting {
		_ = unix.Close(fifo)
		l.answer(id, unix.ENFILE)
		return
	} else if f.waiting == nil {
		f.waiting = map[int]bool{}
	}
	f.waiting[fifo] = true
	onUnprivilegedThread(func(err error) {
		var fd int
		if err == nil {
			fd, err = unix.Open(pathFD(fifo).link(), flags&^(unix.O_NOFOLLOW|unix.O_CREAT)|unix.O_CLOEXEC, 0)
		}
		if err == nil {
			err = l.give(id, fd, flags)
		}
		l.answer(id, err)
		f.mutex.Lock()
		defer f.mutex.Unlock()
		delete(f.waiting, fifo)
		_ = unix.Close(fifo)
	})
}

// release ends the waits by being the other end, and reports whether all have ended.
// One may not have, if the caller could open the FIFO only one way.
func (f *fifos) release() bool {
	for range 100 {
		f.mutex.Lock()
		left := len(f.waiting)
		for fifo := range f.waiting {
			if fd, err := unix.Open(pathFD(fifo).link(), unix.O_RDWR|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err == nil {
				_ = unix.Close(fd)
			}
		}
		f.mutex.Unlock()
		if left == 0 {
			return true
		}
		time.Sleep(time.Millisecond)
	}
	return false
}
