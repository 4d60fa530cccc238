//go:build linux || darwin

package terminal

import (
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// HasKeyboard reports whether keys are being passed to the command.
func (r *Relay) HasKeyboard() bool { return r.stopKeys != nil }

// TakeKeyboard makes the caller's terminal raw and passes every key to the command.
func (r *Relay) TakeKeyboard() error {
	outer := int(r.outer.Fd())
	if r.HasKeyboard() {
		// A shell resets the terminal when something else stops this process.
		return unix.IoctlSetTermios(outer, setModes, r.beforeRaw.raw(r.shared))
	}
	current, err := unix.IoctlGetTermios(outer, getModes)
	if err != nil {
		return err
	}
	r.beforeRaw = Modes{*current}
	r.rawOutput.Store(!r.shared)
	return errors.Join(unix.IoctlSetTermios(outer, setModes, r.beforeRaw.raw(r.shared)), r.startKeys())
}

// ReleaseKeyboard stops reading keys and gives the caller's terminal its settings back.
func (r *Relay) ReleaseKeyboard() {
	if r.HasKeyboard() {
		r.stopKeys()
		r.stopKeys = nil
		r.beforeRaw.RestoreIfRaw(int(r.outer.Fd()))
		r.rawOutput.Store(false)
	}
}

func (r *Relay) startKeys() error {
	stopped, stop, err := os.Pipe()
	if err != nil {
		return err
	}
	_ = r.master.SetWriteDeadline(time.Time{})
	var copying sync.WaitGroup
	copying.Go(func() {
		defer stopped.Close()
		r.copyKeys(int(stopped.Fd()))
	})
	r.stopKeys = func() {
		_ = stop.Close()
		_ = r.master.SetWriteDeadline(time.Now())
		copying.Wait()
	}
	return nil
}

// copyKeys never blocks in a read, which could not be called off and would
// take the first key that was meant for the shell or a question.
func (r *Relay) copyKeys(stopped int) {
	keyboard := int(r.outer.Fd())
	// A pager in the same job may take a key between the wait and the read. The
	// caller's own descriptor cannot be made non-blocking, since others share it.
	if _, err := unix.IoctlGetInt(keyboard, unix.TIOCGPGRP); err == nil {
		if own, err := unix.Open("/dev/tty", unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err == nil {
			defer unix.Close(own)
			keyboard = own
		}
	}
	for buffer := make([]byte, 4096); ; {
		var n int
		ready, err := waitForInput(keyboard, stopped)
		if err == nil && ready {
			n, err = unix.Read(keyboard, buffer)
		}
		if errors.Is(err, unix.EINTR) || errors.Is(err, unix.EAGAIN) {
			continue
		}
		if n <= 0 {
			return
		}
		if _, err := r.master.Write(buffer[:n]); err != nil {
			return
		}
	}
}
