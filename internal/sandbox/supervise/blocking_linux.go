package supervise

import (
	"strconv"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// errRestart is the kernel's ERESTARTSYS. It runs the pending signal's handler, and then restarts the call or fails it with EINTR.
const errRestart = unix.Errno(512)

// interruptibleOpen is a worker's open, which may wait for long: for the other end of a FIFO, a lease or a server.
// Its caller waits for the supervisor whatever signals come, so it falls to the supervisor to notice them.
type interruptibleOpen struct {
	mutex sync.Mutex
	// worker is the thread that opens path, for the call with that id from the thread caller.
	worker, caller int
	id             uint64
	path           [24]byte
	underWay       bool
	// checks counts how often the open was found under way, and signalled how often in a row with a signal pending.
	checks, signalled int
	// result is set to end the open.
	result unix.Errno
}

// reopen opens the file that a descriptor holds, whatever has become of its name.
func (w *worker) reopen(file, flags int) (int, error) {
	o := &w.opening
	o.mutex.Lock()
	o.path[len(strconv.AppendInt(o.path[:0], int64(file), 10))] = 0
	o.caller, o.id, o.underWay, o.checks, o.signalled, o.result = w.call.thread, w.call.id, true, 0, 0, 0
	o.mutex.Unlock()

	flags = flags&^(unix.O_CREAT|unix.O_TRUNC|unix.O_NOFOLLOW) | unix.O_NOCTTY | unix.O_CLOEXEC
	fd, errno := uintptr(0), unix.EINTR
	for errno == unix.EINTR {
		fd, _, errno = unix.Syscall(unix.SYS_OPENAT, uintptr(w.ownFiles), uintptr(unsafe.Pointer(&o.path)), uintptr(flags))
	}

	o.mutex.Lock()
	defer o.mutex.Unlock()
	switch o.underWay = false; {
	case errno == 0:
		return w.hold(int(fd), nil)
	case o.result != 0:
		return -1, o.result
	}
	return -1, errno
}

// check ends the open if its caller has gone or has a signal to handle. It reports whether one is under way.
func (o *interruptibleOpen) check(l listener) bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.checks++; !o.underWay || o.checks == 1 {
		return o.underWay
	}
	from := newCaller(o.caller)
	defer from.close()
	if !l.waiting(o.id) {
		o.end(errRestart)
	} else if result := interruption(from, &o.signalled); result != 0 {
		o.end(result)
	}
	return true
}

// interruption returns the result for a waiting call whose caller has a signal to handle, or 0.
// signalled counts the checks in a row at which its process had one.
func interruption(from *caller, signalled *int) unix.Errno {
	own, shared := from.pendingSignals()
	if *signalled++; !own && !shared {
		*signalled = 0
	}
	switch {
	case own:
		return errRestart
	case *signalled > 3:
		// No other thread has taken it. Unless it is this one's, errRestart would reach the program as it is.
		return unix.EINTR
	}
	return 0
}

// abort gets the worker out of any system call that it waits in.
func (o *interruptibleOpen) abort() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.end(unix.EINTR)
}

// end interrupts the open. Go's handler has the kernel restart it, which then finds an empty path.
func (o *interruptibleOpen) end(result unix.Errno) {
	o.result, o.path[0] = result, 0
	_ = unix.Tgkill(unix.Getpid(), o.worker, unix.SIGURG)
}
