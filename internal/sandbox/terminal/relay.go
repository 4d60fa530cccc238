//go:build linux || darwin

// Package terminal gives a command a pseudo-terminal of its own and relays it
// to the caller's. The command never has the caller's terminal, so it cannot
// inject input into it, change its modes, or read from it in the background.
//
// What the command prints is relayed as it is, escape sequences included. The
// settings that those leave behind are taken back when it ends or is suspended.
package terminal

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Relay joins the caller's terminal to the command's. Its methods are for one goroutine at a time.
type Relay struct {
	// Inner is the command's terminal. Close it once the command has it.
	Inner *os.File
	// Modes are the caller's settings.
	Modes Modes
	// Screen is where the command's output has to end up.
	Screen *Screen

	outer, master *os.File
	shared        bool
	// rawOutput is true while the caller's terminal passes output on untouched.
	rawOutput atomic.Bool
	// stopKeys ends the reading of keys. It is nil while they are not being read.
	stopKeys func()
	// beforeRaw are the settings that the keyboard was taken from.
	beforeRaw Modes
	// flushed takes the answer to each Flush, and is closed when output ends.
	flushed  chan struct{}
	flushing sync.Mutex
	// regrow ends the last provokeRedraw. It is nil before the first.
	regrow *time.Timer
}

// Open returns a relay for the caller's terminal, which is shared if other
// programs of a pipeline may be using it too.
func Open(outer *os.File, screen *Screen, shared bool) (*Relay, error) {
	modes, err := unix.IoctlGetTermios(int(outer.Fd()), getModes)
	if err != nil {
		return nil, fmt.Errorf("cannot read the terminal's settings: %w", err)
	}
	blocking, inner, err := pty.Open()
	if err != nil {
		return nil, fmt.Errorf("cannot make a terminal for the command: %w", err)
	}
	defer blocking.Close()
	r := &Relay{Inner: inner, Modes: Modes{*modes}, Screen: screen, outer: outer, shared: shared}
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
		r.Screen.rows.Store(int32(size.Row))
		withDescriptor(r.master, func(fd int) { _ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, size) })
	}
}

// withDescriptor stands in for file.Fd, which would put the file in blocking mode and so disable its deadlines.
func withDescriptor(file *os.File, use func(fd int)) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) })
	}
}

// Aside shows what the command has printed, and calls use while no more is shown and no key goes to it.
// If the command has drawn a display, that is put back afterwards.
func (r *Relay) Aside(use func()) error {
	r.Flush()
	if r.HasKeyboard() {
		r.stopKeys()
	}
	if !r.Screen.pause(r.InForeground(), r.readsSingleKeys(), use) {
		r.provokeRedraw()
	}
	if r.HasKeyboard() {
		return r.startKeys()
	}
	return nil
}

// readsSingleKeys reports whether the command has turned off line editing, as a program with a display does.
func (r *Relay) readsSingleKeys() (single bool) {
	withDescriptor(r.master, func(fd int) {
		modes, err := unix.IoctlGetTermios(fd, getModes)
		single = err == nil && modes.Lflag&unix.ICANON == 0
	})
	return single
}

// provokeRedraw takes a column from the command's terminal for a moment. Many programs
// ignore SIGWINCH if the size is the same.
func (r *Relay) provokeRedraw() {
	withDescriptor(r.master, func(fd int) {
		if size, err := unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ); err == nil && size.Col > 1 {
			size.Col--
			_ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, size)
		}
	})
	r.regrow = time.AfterFunc(250*time.Millisecond, r.Resize)
}

// Leave shows what the command has printed, and leaves the caller's terminal as it was found.
func (r *Relay) Leave() {
	r.Flush()
	r.Screen.reset()
	r.ReleaseKeyboard()
}

// Close leaves the caller's terminal and ends the command's.
func (r *Relay) Close() {
	if r.regrow != nil {
		r.regrow.Stop()
	}
	r.Leave()
	_ = r.Inner.Close()
	_ = r.master.Close()
}
