//go:build linux || darwin

package run

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"syscall"

	"golang.org/x/term"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/internal/inner"
	"github.com/cordonc/cordonc/internal/janitor"
	"github.com/cordonc/cordonc/internal/terminal"
)

// streams connects the command's standard streams to the caller's.
type streams struct {
	meter meter
	// finishers each wait for one copy, or release one thing, when the sandbox is gone.
	finishers []func() error
}

func (st *streams) attach(s *session) error {
	if !s.leavesOpen(compile.OutputLimit) {
		st.meter.limit, st.meter.onExcess = int64(s.Policy.Limits.OutputSize.Value), s.kill
	}
	if err := st.attachTerminal(s); err != nil {
		return err
	}
	for fd, stream := range []any{s.Stdin, s.Stdout, s.Stderr} {
		file, err := st.connect(s, fd, stream)
		if err != nil {
			return fmt.Errorf("cannot pass on %s: %w", [...]string{"standard input", "standard output", "standard error"}[fd], err)
		}
		s.share(inner.StdinFD+fd, file)
	}
	return nil
}

func (st *streams) detach(s *session) (err error) {
	for _, finish := range st.finishers {
		err = cmp.Or(err, finish())
	}
	if st.meter.exceeded() {
		s.ending.exceeded = OutputSize
	}
	return err
}

// asTerminal returns the stream's file if that is a terminal, and nil otherwise.
func asTerminal(stream any) *os.File {
	if file, ok := stream.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return file
	}
	return nil
}

func (st *streams) attachTerminal(s *session) error {
	in, out, errOut := asTerminal(s.Stdin), asTerminal(s.Stdout), asTerminal(s.Stderr)
	keyboard, screen := cmp.Or(in, errOut, out), cmp.Or(out, errOut, in)
	if keyboard == nil && !s.Policy.NewSession {
		// The policy shares the caller's terminal, if there is one, though no stream leads to it.
		if controlling, err := os.OpenFile("/dev/tty", os.O_RDWR, 0); err == nil {
			keyboard, screen = controlling, controlling
			defer func() { st.finishers = append(st.finishers, controlling.Close) }()
		}
	}
	if keyboard == nil {
		return nil
	}
	interactive := in != nil && out != nil
	relay, err := terminal.Open(keyboard, !interactive)
	if err != nil {
		return err
	}
	st.finishers = append(st.finishers, func() error { relay.Close(); return nil })
	s.job = job{relay: relay, screen: st.meter.wrap(screen), wantsKeyboard: interactive}
	s.spec.Terminal, s.spec.Foreground = true, interactive && relay.InForeground()
	s.handOver(inner.TerminalFD, relay.Inner)
	s.janitor.Terminal = keyboard
	return s.janitor.Add(janitor.Order{Modes: &relay.Modes})
}

// connect returns the file that the command gets as descriptor fd.
func (st *streams) connect(s *session, fd int, stream any) (*os.File, error) {
	file, isFile := stream.(*os.File)
	switch {
	case stream == nil || isFile && file == nil:
		null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
		s.handedOver = append(s.handedOver, null)
		return null, err
	case asTerminal(stream) != nil:
		return s.job.relay.Inner, nil
	case isFile:
		info, err := file.Stat()
		switch {
		case err != nil:
			return nil, err
		case info.IsDir():
			return nil, errors.New("it is a directory, which would open the host's files to the command")
		case fd == 0 && (info.Mode().IsRegular() || info.Mode().Type() == os.ModeDevice):
			return st.feedFile(file)
		case info.Mode().IsRegular() && info.Size() > 0:
			// A command that held the file could read or erase what is already in it.
		case fd == 0 || st.meter.limit == 0:
			return file, nil
		}
	}
	switch {
	case fd == 0:
		return st.feed(s, s.Stdin)
	case fd == 2 && sameDestination(s.Stdout, s.Stderr):
		return s.files[inner.StdoutFD-3], nil
	}
	return st.collect(s, stream.(io.Writer))
}

// sameDestination is true where one pipe has to serve both, to keep the order of what is written.
func sameDestination(a, b io.Writer) bool {
	stat := func(w io.Writer) (info os.FileInfo) {
		if file, ok := w.(*os.File); ok {
			info, _ = file.Stat()
		}
		return info
	}
	return reflect.ValueOf(a).Comparable() && a == b || os.SameFile(stat(a), stat(b))
}

func (st *streams) feed(s *session, from io.Reader) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.handedOver = append(s.handedOver, r)
	failed := make(chan error, 1)
	go func() {
		defer w.Close()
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

// feedFile passes a file through a pipe, because a command that held the file
// could open it again through /proc, for writing. Afterwards the file's offset
// is where the command stopped reading, as loops in shell scripts expect.
func (st *streams) feedFile(file *os.File) (*os.File, error) {
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil, err
	}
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
		_, err := file.Seek(start+max(fed-unread, 0), io.SeekStart)
		return err
	})
	return r, nil
}

func (st *streams) collect(s *session, to io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.handedOver = append(s.handedOver, w)
	done := make(chan error, 1)
	go func() {
		// If the destination fails, closing the pipe lets the command know.
		defer r.Close()
		_, err := io.Copy(st.meter.wrap(to), r)
		done <- err
	}()
	st.finishers = append(st.finishers, func() error {
		if err := <-done; err != nil {
			return fmt.Errorf("cannot write the command's output: %w", err)
		}
		return nil
	})
	return w, nil
}
