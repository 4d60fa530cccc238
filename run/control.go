//go:build linux || darwin

package run

import (
	"bufio"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/inner"
)

// controlSocket leads to the inner stage. The sandbox lives only while this end is open.
type controlSocket struct{ *os.File }

// kill ends the sandbox: the stage exits when it has no more requests to read.
// It is safe to call from any goroutine, at any time.
func (c controlSocket) kill() {
	if control, err := c.SyscallConn(); err == nil {
		_ = control.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_WR) })
	}
}

// request drops its error: if the stage is gone, watch is about to find that out.
func (c controlSocket) request(kind inner.Kind, signal syscall.Signal) {
	_ = inner.Message{Kind: kind, Number: int(signal)}.Send(c)
}

func (c controlSocket) messages() <-chan inner.Message {
	messages := make(chan inner.Message)
	go func() {
		defer close(messages)
		for control := bufio.NewReader(c); ; {
			m, err := inner.Receive(control)
			if err != nil {
				return
			}
			messages <- m
		}
	}()
	return messages
}
