package supervise

import (
	"errors"
	"io"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

func (s *Supervisor) serve() error {
	fd, root, err := s.stage.Listener()
	if errors.Is(err, io.EOF) {
		return nil // the sandbox did not start, and the runner says why
	} else if err != nil {
		return err
	}
	s.listener, s.sandboxRoot = listener(fd), root
	defer func() {
		s.callers.forget()
		// A thread that still waits for a FIFO must not find another file under the listener's number.
		if _ = unix.Close(root); s.fifos.release() {
			_ = unix.Close(fd)
		}
	}()
	s.listener.wakeInPlace()
	if s.ownFiles, err = unix.Open("/proc/thread-self/fd", unix.O_PATH|unix.O_CLOEXEC, 0); err != nil {
		return err
	}
	defer unix.Close(s.ownFiles)
	defer s.closeOwnLinks()

	var n notification
	var turns int
	waits := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}, {Fd: int32(s.stage)}, {Fd: int32(s.answered), Events: unix.POLLIN}}
	for calls, stage, answers := &waits[0], &waits[1], &waits[2]; ; {
		// A goroutine that goes 10 ms without yielding sets Go's monitor thread polling every 20 µs.
		if turns++; turns%128 == 0 {
			runtime.Gosched()
		}
		_, err := unix.Poll(waits, -1)
		switch {
		case err != nil:
		case stage.Revents != 0 || calls.Revents&unix.POLLHUP != 0:
			return nil
		case answers.Revents != 0:
			_, err = unix.Read(s.answered, s.buffer[:8])
			if err := s.resume(); err != nil {
				return err
			}
		case calls.Revents&unix.POLLIN != 0:
			if err = s.listener.receive(&n); err == nil {
				err = s.respond(&n, s.Observe != nil)
			}
		}
		// ENOENT is a call that a signal has taken back.
		if err != nil && !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
}

// resume serves the parked calls afresh. An answer is about a path without links,
// so it does not help a call whose arguments have come to mean another.
func (s *Supervisor) resume() error {
	parked := s.parked
	s.parked, s.questionOpen = nil, false
	for i := range parked {
		if err := s.respond(&parked[i], false); err != nil {
			return err
		}
	}
	return nil
}

func (s *Supervisor) respond(n *notification, observe bool) error {
	if err := s.checkTrees(); err != nil {
		return err
	}
	if result := s.handle(n, observe); errors.Is(result, errParked) {
		s.parked = append(s.parked, *n)
	} else {
		s.listener.answer(n.id, result)
	}
	return nil
}

// handle returns the result of a call.
func (s *Supervisor) handle(n *notification, observe bool) error {
	if err := s.refuse(n); err != nil {
		return err
	}
	f, known := s.forms[n.number]
	if !known {
		return errContinue
	}
	from, err := s.callers.guess(n.thread)
	var c call
	if err == nil {
		c, err = f.decode(n, from, s.buffer)
	}
	if err == nil {
		if !observe && s.isPlainRead(&c) {
			return errContinue
		}
		c.caller, err = s.callers.get(n.thread)
	}
	switch {
	case err != nil && !s.serves(f.op):
		return errContinue
	case err != nil:
		return err
	case !s.listener.waiting(n.id):
		return errAnswered
	case observe:
		s.observe(&c)
	}
	if !s.serves(c.op) {
		return errContinue
	}
	if c.op == opRename || c.op == opRemove {
		s.treesChecked = time.Time{}
	}
	switch c.op {
	case opOpen:
		return s.open(&c)
	case opMkdir, opMknod, opSymlink:
		return s.create(&c)
	case opLink:
		return s.link(&c)
	case opRename:
		return s.rename(&c)
	case opBind:
		return s.bind(&c)
	case opRemove:
		return s.remove(&c)
	case opAccess:
		return s.access(&c)
	}
	return s.changeAttributes(&c)
}
