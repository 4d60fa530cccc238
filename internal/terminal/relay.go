//go:build linux || darwin

// Package terminal gives a command a pseudo-terminal of its own and relays it
// to the caller's. The command never holds the caller's terminal, so it cannot
// inject input into it, change its modes, or read from it in the background.
//
// What the command prints is relayed as it is, escape sequences included.
package terminal

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Relay joins the caller's terminal to the command's. Its methods are for one goroutine.
type Relay struct {
	// Inner is the command's terminal. Close it once the command has it.
	Inner *os.File
	// Modes are the caller's settings.
	Modes Modes

	outer, master *os.File
	shared        bool
	// rawOutput is true while the caller's terminal passes output on untouched.
	rawOutput atomic.Bool
	// release ends the reading of keys. It is nil while they are not being read.
	release  func()
	rawModes *unix.Termios
	// flushed takes the answer to each Flush, and is closed when output ends.
	flushed  chan struct{}
	flushing sync.Mutex
	// aside is held for writing while the caller's terminal serves something else.
	aside sync.RWMutex
}

// Open returns a relay for the caller's terminal, which is shared if other
// programs of a pipeline may be using it too.
func Open(outer *os.File, shared bool) (*Relay, error) {
	modes, err := unix.IoctlGetTermios(int(outer.Fd()), getModes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the terminal's settings: %w", err)
	}
	blocking, inner, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("cannot make a terminal for the command: %w", err)
	}
	defer blocking.Close()
	r := &Relay{Inner: inner, Modes: Modes{*modes}, outer: outer, shared: shared}
	// A background job sees the modes of the shell's line editor, which suit no other program.
	if r.InForeground() && modes.Lflag&unix.ICANON != 0 {
		err = unix.IoctlSetTermios(int(inner.Fd()), setModes, modes)
	}
	if err == nil {
		r.master, err = interruptible(blocking)
	}
	if err != nil {
		_ = inner.Close()
		return nil, fmt.Errorf("cannot set up the command's terminal: %w", err)
	}
	r.Resize()
	return r, nil
}

// interruptible returns a copy of the file on which deadlines work.
func interruptible(f *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	err = unix.SetNonblock(fd, true)
	return os.NewFile(uintptr(fd), f.Name()), err
}

// InForeground reports whether the keyboard is this process's to read.
func (r *Relay) InForeground() bool {
	owner, err := unix.IoctlGetInt(int(r.outer.Fd()), unix.TIOCGPGRP)
	// A terminal that is not the controlling one has no job control.
	return err != nil || owner == unix.Getpgrp()
}

// Resize gives the command's terminal the size of the caller's. The kernel tells the command.
func (r *Relay) Resize() {
	if size, err := unix.IoctlGetWinsize(int(r.outer.Fd()), unix.TIOCGWINSZ); err == nil {
		r.withMaster(func(fd int) { _ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, size) })
	}
}

func (r *Relay) withMaster(use func(fd int)) {
	if master, err := r.master.SyscallConn(); err == nil {
		_ = master.Control(func(fd uintptr) { use(int(fd)) })
	}
}

// HasKeyboard reports whether keys are being passed to the command.
func (r *Relay) HasKeyboard() bool { return r.release != nil }

// TakeKeyboard makes the caller's terminal raw and passes every key to the command.
func (r *Relay) TakeKeyboard() error {
	r.aside.RLock()
	defer r.aside.RUnlock()
	outer := int(r.outer.Fd())
	if r.HasKeyboard() {
		// A shell resets the terminal when something else stops this process.
		return unix.IoctlSetTermios(outer, setModes, r.rawModes)
	}
	current, err := unix.IoctlGetTermios(outer, getModes)
	if err != nil {
		return err
	}
	stopped, stop, err := os.Pipe()
	if err != nil {
		return err
	}
	modes, done := Modes{*current}, make(chan struct{})
	r.rawOutput.Store(!r.shared)
	r.rawModes = modes.raw(r.shared)
	err = unix.IoctlSetTermios(outer, setModes, r.rawModes)
	_ = r.master.SetWriteDeadline(time.Time{})
	go func() {
		defer close(done)
		defer stopped.Close()
		r.copyKeys(outer, int(stopped.Fd()))
	}()
	r.release = func() {
		_ = stop.Close()
		_ = r.master.SetWriteDeadline(time.Now())
		<-done
		modes.RestoreIfRaw(outer)
		r.rawOutput.Store(false)
	}
	return err
}

// ReleaseKeyboard stops reading keys and gives the caller's terminal its settings back.
func (r *Relay) ReleaseKeyboard() {
	if r.HasKeyboard() {
		r.release()
		r.release = nil
	}
}

// copyKeys waits before each read, because a read could not be called off and
// would take the first key that was meant for the shell.
func (r *Relay) copyKeys(outer, stopped int) {
	for buffer := make([]byte, 4096); ; {
		ready, err := waitForInput(outer, stopped)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || !ready {
			return
		}
		if !r.aside.TryRLock() {
			// The keys were not for the command, and will be gone.
			r.aside.RLock()
			r.aside.RUnlock() //nolint:staticcheck // this only waits
			continue
		}
		n, _ := unix.Read(outer, buffer)
		r.aside.RUnlock()
		if n <= 0 {
			return
		}
		if _, err := r.master.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// Aside shows what the command has printed, and calls use while no more is shown and no key goes to it.
// Unlike the other methods, it may be called from any goroutine.
func (r *Relay) Aside(use func()) {
	r.Flush()
	r.aside.Lock()
	defer r.aside.Unlock()
	use()
}

// Close restores the caller's terminal and ends the command's.
func (r *Relay) Close() {
	r.Flush()
	r.ReleaseKeyboard()
	_ = r.Inner.Close()
	_ = r.master.Close()
}
