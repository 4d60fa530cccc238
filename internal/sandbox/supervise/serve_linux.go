package supervise

import (
	"cmp"
	"errors"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// errRetry is the result of a call that has to be served afresh, because a file changed under it.
var errRetry = errors.New("a file has changed")

// errServed is the result of a call that has succeeded before it was judged.
var errServed = errors.New("the call is done")

// worker is a thread that serves one call at a time.
type worker struct {
	*Supervisor
	// ownFiles is /proc/thread-self/fd, and ownLinks holds entries of it open, by number.
	ownFiles    int
	ownLinks    map[int]int
	callers     callers
	mounts      map[uint64]*mount
	directories map[string]*directory
	umask       int
	// sharedUmask is the process's umask, if this thread could not take one of its own, and otherwise -1.
	sharedUmask int
	opening     interruptibleOpen
	yielded     time.Time
	// buffer takes what the kernel returns, and text the path of a system call.
	buffer [statusSize]byte
	text   [unix.PathMax + 1]byte

	// The rest is about the present call. value is what it returns if it succeeds.
	call   call
	caller *caller
	value  int
	// held are the descriptors to close, and locked the lock to release, before the caller runs again.
	held   []int
	locked sync.Locker
}

// work serves calls on this thread until the sandbox or the supervisor ends.
func (s *Supervisor) work() (err error) {
	w := &worker{Supervisor: s, ownLinks: map[int]int{}, callers: callers{}, mounts: map[uint64]*mount{}, directories: map[string]*directory{}, umask: -1}
	if w.ownFiles, err = unix.Open("/proc/thread-self/fd", unix.O_PATH|unix.O_CLOEXEC, 0); err != nil {
		return err
	}
	defer unix.Close(w.ownFiles)
	if w.sharedUmask, err = takeUmask(); err != nil {
		return err
	}
	defer w.closeCaches()
	w.opening.worker = unix.Gettid()
	s.pool.add(w)
	defer s.pool.remove(w)
	if <-s.connected; s.listener < 0 {
		return nil
	}

	var n notification
	for {
		s.pool.listening.Add(1)
		err := s.listener.receive(&n)
		s.pool.listening.Add(-1)
		switch {
		case err == nil:
			s.noteCall(n.thread)
			w.yieldIfDue()
			w.respond(&n)
		case !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.ENOENT): // ENOENT is a call that a signal has taken back
			return err
		case s.listener.deserted():
			s.cancel()
			return nil
		}
		if s.pool.dismisses() {
			w.closeCaches()
			select {
			case <-s.pool.spare:
			case <-s.ctx.Done():
				return nil
			}
		}
	}
}

// yieldIfDue keeps Go's monitor thread asleep, which polls every 20 µs once a goroutine has gone 10 ms without yielding.
// The worker must hold a call meanwhile: a signal cannot fail that one, but it can fail one that has yet to be received.
func (w *worker) yieldIfDue() {
	if time.Since(w.yielded) > 7*time.Millisecond {
		runtime.Gosched()
		w.yielded = time.Now()
	}
}

func (w *worker) closeCaches() {
	w.closeOwnLinks()
	w.callers.forget()
}

// hold keeps the result of an open until the end of the call.
func (w *worker) hold(fd int, err error) (int, error) {
	if err != nil {
		return -1, err
	}
	w.held = append(w.held, fd)
	return fd, nil
}

func (w *worker) lock(l sync.Locker) {
	l.Lock()
	w.locked = l
}

func (w *worker) unlock() {
	if w.locked != nil {
		w.locked.Unlock()
		w.locked = nil
	}
}

// release comes before the answer. A copy that outlived the caller's own
// descriptor would keep its locks, and keep a program from being executed.
func (w *worker) release() {
	w.unlock()
	w.releaseFrom(0)
}

// releaseFrom closes all held descriptors but the first few.
func (w *worker) releaseFrom(first int) {
	for _, fd := range w.held[first:] {
		_ = unix.Close(fd)
	}
	w.held = w.held[:first]
}

func (w *worker) respond(n *notification) {
	w.value = 0
	result := w.accept(n)
	for again := result == nil; again; {
		result = w.serveWithGit()
		w.release()
		if q, open := result.(*question); open { //nolint:errorlint // never wrapped
			result = w.await(q)
		}
		again = result == errRetry && w.listener.waiting(n.id) //nolint:errorlint // never wrapped
	}
	if result == errServed { //nolint:errorlint // never wrapped
		result = nil
	}
	if result != nil || !w.call.takesTerminal {
		w.listener.answer(n.id, w.value, result)
		return
	}
	id := n.id
	w.caller.takeTerminal(w.value, func() bool { return w.listener.waiting(id) }, func() { w.listener.answer(id, w.value, nil) })
}

// accept copies the arguments of a call. It returns nil if that has to be served, and otherwise its result.
func (w *worker) accept(n *notification) error {
	if err := w.refuse(n); err != nil {
		return err
	}
	if call, judged := w.processCalls[n.number]; judged {
		return w.judgeProcessCall(call, n)
	}
	f := w.forms[n.number]
	if f == nil {
		return errContinue
	}
	if f.op == opChroot {
		w.chrooted.Store(true)
		return errContinue
	}
	w.caller = w.callers.get(int(n.thread))
	err := w.decode(f, n)
	// The memory was another process's if the caller has gone. A plain read then fails when its file is handed over.
	if err == nil && (f.op != opOpen || !w.call.onlyReads() || w.Observe != nil) && !w.listener.waiting(n.id) {
		return unix.ESRCH
	}
	if err == nil && w.Observe != nil {
		w.observe()
		w.release()
	}
	if err == nil {
		w.redirectSharedMemory()
	}
	// Where these come only as a favour, a caller that cannot be read goes without it.
	unreadFavour := err != nil && w.Host != nil && (f.op == opAccess || f.op == opOpen && w.Judges == Attributes)
	unreadFavour = unreadFavour || err != nil && f.op == opConnect && !w.Sockets.Any()
	if err == nil && w.imitatesUDP() && isDNSCall(f.op) {
		if served, result := w.serveDNSSocket(); served {
			w.release()
			return cmp.Or(result, errServed)
		}
	}
	if !w.judges(f.op) && !w.call.redirected || unreadFavour {
		return errContinue
	}
	return err
}

// serve judges the call, and returns its result.
func (w *worker) serve() error {
	const mostRetries = 16
	c := &w.call
	c.lostParent = false
	err := w.serveOperation()
	// A directory that has just been renamed is taken to ignore case, which may have been the only reason to refuse.
	if c.lostParent && c.retries < mostRetries && (errors.Is(err, unix.EACCES) || errors.Is(err, unix.EROFS)) {
		c.retries++
		return errRetry
	}
	return err
}

func (w *worker) serveOperation() error {
	switch w.call.op {
	case opOpen:
		return w.open()
	case opExec:
		return w.execute()
	case opMkdir, opMknod, opSymlink:
		return w.create()
	case opLink:
		return w.link()
	case opRename:
		return w.rename()
	case opBind:
		return w.bind()
	case opRemove:
		return w.remove()
	case opConnect, opListen, opSendto, opSendmsg, opSendmmsg, opSocket, opSocketpair:
		return w.serveSocket()
	case opAccess:
		return w.access()
	}
	return w.changeAttributes()
}
