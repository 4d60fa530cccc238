//go:build linux || darwin

package run

import (
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

func (st *streams) feed(s *session, from io.Reader) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.files.handedOver = append(s.files.handedOver, r)
	failed := make(chan error, 1)
	go func() {
		defer w.Close()
		// If this backend does not start, the next one needs all of the input.
		select {
		case <-s.started:
		case <-s.done:
		}
		if !s.hasStarted() {
			return
		}
		// The command is free not to read it all.
		if _, err := io.Copy(w, from); err != nil && !errors.Is(err, syscall.EPIPE) && !errors.Is(err, os.ErrClosed) {
			failed <- fmt.Errorf("cannot read the command's input: %w", err)
		}
	}()
	st.finishers = append(st.finishers, func() error {
		_ = w.Close()
		select {
		case err := <-failed:
			return err
		default:
			return nil
		}
	})
	return r, nil
}

// feedFile gives the command a stand-in for a file, because one that held the file
// could change its mode, or open it again through /proc, for writing. Afterwards the
// file's offset is where the command left off, as shell scripts expect.
func (st *streams) feedFile(file *os.File, size int64) (*os.File, error) {
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil, err
	}
	// Devices, and files such as those in /proc, have content but no size.
	if size <= start {
		return st.pipeFile(file, start)
	}
	given, offset := readOnlyView(file, start, size)
	if given == nil {
		return st.pipeFile(file, start)
	}
	st.finishers = append(st.finishers, func() error {
		defer given.Close()
		end, err := given.Seek(0, io.SeekCurrent)
		if err == nil {
			// The step is relative, since the command's output may share the offset.
			_, err = file.Seek(min(max(end-offset, 0), size-start), io.SeekCurrent)
		}
		return err
	})
	_, err = given.Seek(offset, io.SeekStart)
	return given, err
}

// pipeFile is feedFile for a file that can have no such stand-in. The command cannot seek in it.
func (st *streams) pipeFile(file *os.File, start int64) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	var fed int64
	done := make(chan error, 1)
	go func() {
		defer w.Close()
		var err error
		fed, err = io.Copy(struct{ io.Writer }{w}, io.NewSectionReader(file, start, 1<<62))
		done <- err
	}()
	st.finishers = append(st.finishers, func() error {
		defer r.Close()
		_ = w.Close()
		if err := <-done; err != nil && !errors.Is(err, os.ErrClosed) {
			return fmt.Errorf("cannot read the command's input: %w", err)
		}
		unread, _ := io.Copy(io.Discard, r)
		_, err := file.Seek(max(fed-unread, 0), io.SeekCurrent)
		return err
	})
	return r, nil
}
