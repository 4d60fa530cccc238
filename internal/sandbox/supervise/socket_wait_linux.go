package supervise

import (
	"time"

	"golang.org/x/sys/unix"
)

// socketWait is the waiting that a call on a blocking socket would do in the kernel.
type socketWait struct {
	*worker
	fd     int
	blocks bool
	// deadline is from SO_SNDTIMEO, or zero.
	deadline time.Time
	// signalled counts the checks in a row at which the caller's process had a signal pending.
	signalled int
}

func (w *worker) waitOn(s socket, sendFlags int) *socketWait {
	flags, _ := unix.FcntlInt(uintptr(s.fd), unix.F_GETFL, 0)
	return &socketWait{worker: w, fd: s.fd, blocks: flags&unix.O_NONBLOCK == 0 && sendFlags&unix.MSG_DONTWAIT == 0}
}

// untilWritable returns nil when the call is to be tried again, and otherwise its result: notReady if it may not wait longer.
func (w *socketWait) untilWritable(notReady error) error { return w.await(w.fd, notReady) }

// briefly is untilWritable for what poll does not report, such as room in a Unix server's queue. It sleeps once.
func (w *socketWait) briefly(notReady error) error { return w.await(-1, notReady) }

func (w *socketWait) await(fd int, notReady error) (result error) {
	const intervalMillis = 10
	if !w.blocks {
		return notReady
	}
	if limit, err := unix.GetsockoptTimeval(w.fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO); err == nil && limit.Nano() > 0 && w.deadline.IsZero() {
		w.deadline = time.Now().Add(time.Duration(limit.Nano()))
	}
	result = unix.ENOBUFS
	w.standAside(func() {
		for {
			ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, intervalMillis)
			if result = nil; ready > 0 {
				return
			}
			if result = w.interruption(notReady); result != nil || fd < 0 {
				return
			}
		}
	})
	return result
}

// interruption returns what ends the wait, or nil.
func (w *socketWait) interruption(notReady error) error {
	errno, limited := interruption(w.caller, &w.signalled), !w.deadline.IsZero()
	switch {
	case w.ctx.Err() != nil || !w.listener.waiting(w.call.id), errno != 0 && limited:
		return unix.EINTR
	case errno != 0:
		return errno
	case limited && time.Now().After(w.deadline):
		return notReady
	}
	return nil
}
