//go:build linux || darwin

package terminal

import (
	"bytes"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// StartOutput begins to copy what the command prints to w, which leads to the Screen.
func (r *Relay) StartOutput(w io.Writer) {
	r.flushed = make(chan struct{}, 1)
	go func() {
		defer close(r.flushed)
		for buffer := make([]byte, 32<<10); ; {
			n, err := r.master.Read(buffer)
			r.show(w, buffer[:n])
			if errors.Is(err, os.ErrDeadlineExceeded) {
				_ = r.master.SetReadDeadline(time.Time{})
				r.drain(w, buffer)
				r.flushed <- struct{}{}
			} else if err != nil {
				return
			}
		}
	}()
}

// Flush returns when all that the command has printed so far has been copied.
func (r *Relay) Flush() {
	r.flushing.Lock()
	defer r.flushing.Unlock()
	if r.flushed != nil {
		_ = r.master.SetReadDeadline(time.Now())
		<-r.flushed
	}
}

// drain copies what is waiting. It gives up on a process that keeps printing.
func (r *Relay) drain(w io.Writer, buffer []byte) {
	const moreThanATerminalHolds = 1 << 20
	withDescriptor(r.master, func(fd int) {
		for total := 0; total < moreThanATerminalHolds; {
			n, _ := unix.Read(fd, buffer)
			if n <= 0 {
				return
			}
			r.show(w, buffer[:n])
			total += n
		}
	})
}

func (r *Relay) show(w io.Writer, text []byte) {
	if len(text) == 0 {
		return
	}
	if !r.rawOutput.Load() && r.Modes.Saved.Oflag&unix.OPOST != 0 {
		// The caller's terminal will add the carriage returns again.
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	// After a hang-up the text is dropped, so that the command is not blocked.
	_, _ = w.Write(text)
}
