// Package interrupt puts off Ctrl-C, SIGTERM and SIGHUP while a temporary or half-written file exists.
//
// It does nothing until [Enable] is called, as the signals of a program that imports the library are its own.
package interrupt

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

var enabled bool

// Enable makes [Hold] work. Call it before any other goroutine starts.
func Enable() { enabled = true }

// Hold keeps a signal from ending the process until release is called. The context ends when one arrives.
func Hold(ctx context.Context) (_ context.Context, release func()) {
	if !enabled {
		return ctx, func() {}
	}
	signals := make(chan os.Signal, 1)
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		// What nohup has switched off stays off.
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	held := make(chan os.Signal, 1)
	go func() {
		held <- <-signals
		cancel()
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		if sig := <-held; sig != nil {
			Raise(sig)
		}
	}
}

// Raise lets a shell see that the signal ended the process. Windows cannot send one.
func Raise(sig os.Signal) {
	if self, err := os.FindProcess(os.Getpid()); err != nil || self.Signal(sig) != nil {
		os.Exit(128 + int(sig.(syscall.Signal)))
	}
	// Another thread may take it, and nothing more must be written meanwhile.
	time.Sleep(time.Second)
}
