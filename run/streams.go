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

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/sandbox/janitor"
	"github.com/cordonc/cordonc/internal/sandbox/terminal"
)

// streams connects the command's standard streams to the caller's.
type streams struct {
	meter meter
	// mayAsk is true if questions may be put on a terminal.
	mayAsk bool
	// finishers each wait for one copy, or release one thing, when the sandbox is gone.
	finishers []func() error
}

func (st *streams) attach(s *session) error {
	if !s.gaps.leavesOpen(enforce.OutputLimit) {
		st.meter.limit, st.meter.onExcess = int64(s.Policy.Limits.OutputSize.Value), s.control.kill
	}
	if err := st.attachTerminal(s); err != nil {
		return err
	}
	if s.supervisor != nil && s.Policy.Policy.Ask.Block.On {
		// The janitor has to have the terminal from its start.
		if tty, err := openTerminal(s.Cmd); err == nil {
			st.mayAsk, s.janitor.Terminal = true, cmp.Or(s.janitor.Terminal, tty)
			st.finishers = append(st.finishers, tty.Close)
		}
	}
	for fd, stream := range []any{s.Stdin, s.Stdout, s.Stderr} {
		file, err := st.connect(s, fd, stream)
		if err != nil {
			return fmt.Errorf("cannot pass on %s: %w", [...]string{"standard input", "standard output", "standard error"}[fd], err)
		}
		s.files.share(inner.StdinFD+fd, file)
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
	relay, err := terminal.Open(keyboard, terminal.NewScreen(screen, func(reset string) {
		_ = s.janitor.Add(janitor.Task{Screen: &reset})
	}), !interactive)
	if err != nil {
		return err
	}
	st.finishers = append(st.finishers, func() error { relay.Close(); return nil })
	s.job.relay, s.job.screen, s.job.wantsKeyboard = relay, st.meter.wrap(relay.Screen), interactive
	s.spec.Terminal, s.spec.Foreground = true, interactive && relay.InForeground()
	s.files.handOver(inner.TerminalFD, relay.Inner)
	s.janitor.Terminal = keyboard
	return s.janitor.Add(janitor.Task{Modes: &relay.Modes})
}

// connect returns the file that the command gets as descriptor fd.
func (st *streams) connect(s *session, fd int, stream any) (*os.File, error) {
	file, isFile := stream.(*os.File)
	switch {
	case stream == nil || isFile && file == nil:
		null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
		s.files.handedOver = append(s.files.handedOver, null)
		return null, err
	case asTerminal(stream) != nil:
		return s.job.relay.Inner, nil
	case isFile:
		info, err := file.Stat()
		if err != nil {
			return nil, err
		}
		isDevice := info.Mode()&os.ModeDevice != 0
		switch {
		case info.IsDir():
			return nil, errors.New("it is a directory, which would open the host's files to the command")
		case fd == 0 && (info.Mode().IsRegular() || info.Mode().Type() == os.ModeDevice):
			return st.feedFile(file, info.Size())
		case info.Mode().IsRegular() && (info.Size() > 0 || appends(file)):
			// A command that held the file could read or erase what others put in it.
		case fd > 0 && st.mayAsk && !isDevice:
			// Another program may be showing it on the terminal, so it has to wait during a question.
		case fd == 0 || st.meter.limit == 0:
			return file, nil
		}
	}
	switch {
	case fd == 0:
		return st.feed(s, s.Stdin)
	case fd == 2 && sameDestination(s.Stdout, s.Stderr):
		return s.files.extra[inner.StdoutFD-3], nil
	}
	return st.collect(s, stream.(io.Writer))
}

func appends(file *os.File) bool {
	flags, err := unix.FcntlInt(file.Fd(), unix.F_GETFL, 0)
	return err == nil && flags&unix.O_APPEND != 0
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

func (st *streams) collect(s *session, to io.Writer) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	s.files.handedOver = append(s.files.handedOver, w)
	file, isFile := to.(*os.File)
	fileSize := fileSizeMeter(s, file)
	to = st.meter.wrap(fileSize.wrap(to))
	if st.mayAsk {
		to = s.job.elsewhere.add(to, r, file)
	}
	done := make(chan error, 1)
	go func() {
		// If the destination fails, closing the pipe lets the command know.
		defer r.Close()
		_, err := io.Copy(to, r)
		done <- err
	}()
	st.finishers = append(st.finishers, func() error {
		err := <-done
		if fileSize.exceeded() {
			s.ending.exceed(FileSize)
		}
		// A reader such as head is free to leave early.
		if err != nil && (!isFile || !errors.Is(err, syscall.EPIPE)) {
			return fmt.Errorf("cannot write the command's output: %w", err)
		}
		return nil
	})
	return w, nil
}

// fileSizeMeter enforces file_size for an output file that the runner writes for the command. The file may be nil.
func fileSizeMeter(s *session, file *os.File) *meter {
	info, err := file.Stat()
	limit := int64(s.Policy.Limits.FileSize.Value)
	if err != nil || !info.Mode().IsRegular() || limit == 0 {
		return &meter{}
	}
	offset := info.Size()
	if !appends(file) {
		offset, _ = file.Seek(0, io.SeekCurrent)
	}
	m := &meter{limit: limit, onExcess: s.control.kill}
	m.used.Store(min(offset, limit))
	return m
}

// openTerminal opens the caller's terminal anew, so that it can have deadlines without the caller's becoming non-blocking.
func openTerminal(c *Cmd) (*os.File, error) {
	tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0)
	if stream := cmp.Or(asTerminal(c.Stdin), asTerminal(c.Stderr)); err != nil && stream != nil {
		return os.OpenFile(fmt.Sprintf("/proc/self/fd/%d", stream.Fd()), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	return tty, err
}
