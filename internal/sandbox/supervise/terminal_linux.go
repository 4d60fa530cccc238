package supervise

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// takesTerminal reports whether the open makes the file the caller's controlling terminal, as it does for a session's leader that has none.
func (w *worker) takesTerminal(p *place) bool {
	if p.kind != unix.S_IFCHR || unix.Major(p.device) != ptyMajor || w.call.has(unix.O_NOCTTY) || w.call.flags&unix.O_ACCMODE == unix.O_WRONLY {
		return false
	}
	state, err := w.caller.status(w.buffer[:])
	return err == nil && state.number("NSsid", 0, 10) == state.number("Tgid", 0, 10) && w.caller.terminal() == 0
}

// takeTerminal has the caller make a descriptor its controlling terminal, which no other process can do for it.
// It is traced from before answer ends its open until it has made one more call, TIOCSCTTY.
// A caller that already has a tracer goes without.
func (c *caller) takeTerminal(fd int, waiting func() bool, answer func()) {
	done := make(chan struct{})
	// A tracer is a thread, and lets go when it ends.
	onUnprivilegedThread(func(err error) {
		defer close(done)
		seized := err == nil && c.trace(unix.PTRACE_SEIZE, 0, unix.PTRACE_O_TRACESYSGOOD) == nil && waiting() && unix.PtraceInterrupt(c.id) == nil
		if answer(); seized {
			c.injectCall(unix.SYS_IOCTL, uint64(fd), unix.TIOCSCTTY, 0)
		}
	})
	<-done
}

func (c *caller) trace(request int, address, data uintptr) error {
	return asError(unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(c.id), address, data, 0, 0))
}

func (c *caller) traceSignalMask(request int, mask *uint64) error {
	return asError(unix.Syscall6(unix.SYS_PTRACE, uintptr(request), uintptr(c.id), unsafe.Sizeof(*mask), uintptr(unsafe.Pointer(mask)), 0, 0))
}

// injectCall has a traced caller that is about to stop after a system call make another, and then go on as if it had not.
func (c *caller) injectCall(number, first, second, third uint64) {
	var state unix.WaitStatus
	stopped := func() bool {
		_, err := unix.Wait4(c.id, &state, unix.WALL, nil)
		return err == nil && state.Stopped()
	}
	var saved unix.PtraceRegs
	var mask uint64
	if !stopped() || unix.PtraceGetRegs(c.id, &saved) != nil || c.traceSignalMask(unix.PTRACE_GETSIGMASK, &mask) != nil {
		return
	}
	// No handler may run meanwhile. The caller stops once as it enters the call, and once as it leaves.
	_ = c.traceSignalMask(unix.PTRACE_SETSIGMASK, new(^uint64(0)))
	_ = unix.PtraceSetRegs(c.id, new(beforeCall(saved, number, first, second, third)))
	var withheld unix.Signal
	for stops := 0; stops < 2 && unix.PtraceSyscall(c.id, 0) == nil && stopped(); {
		if state.StopSignal() == unix.SIGTRAP|0x80 {
			stops++
		} else {
			withheld = state.StopSignal()
		}
	}
	_, _ = unix.PtraceSetRegs(c.id, &saved), c.traceSignalMask(unix.PTRACE_SETSIGMASK, &mask)
	_ = c.trace(unix.PTRACE_DETACH, 0, uintptr(withheld))
}
