package supervise

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/internal/inner"
	"github.com/cordonc/cordonc/policy"
)

// Config says what a [Supervisor] is to do.
type Config struct {
	Policy *policy.Resolved
	// Failed is called if the supervisor cannot go on. It has to end the run.
	Failed func(error)
}

// Supervisor serves the calls of one sandbox.
type Supervisor struct {
	Config
	forms         map[uint32]form
	protectsLinks bool
	errands       inner.Errands
	done          chan struct{}

	// The rest belongs to the serving thread.
	listener listener
	callers  callers
	// ownFiles is /proc/thread-self/fd, and sandboxRoot the root that the command started with.
	ownFiles, sandboxRoot int
	umask                 int
	buffer                []byte
}

// Start adds to the spec what the inner stage needs, and waits for the sandbox
// to call. The file is the stage's [inner.SupervisorFD].
func Start(config Config, spec *inner.Spec) (*Supervisor, *os.File, error) {
	s := &Supervisor{
		Config: config, forms: map[uint32]form{}, protectsLinks: config.Policy.ProtectsLinks(), done: make(chan struct{}),
		callers: callers{}, umask: -1, buffer: make([]byte, unix.PathMax),
	}
	var rules []policy.SyscallRule
	for _, f := range forms {
		entry, exists := s.Policy.Syscalls.Call(f.name)
		if rule, trapped := f.trap(&config); exists && trapped {
			s.forms[entry.Number], rules = f, append(rules, rule)
		}
	}
	table, problems := policy.StackedSyscallTable(s.Policy.Host.Arch, rules...)
	filter, more := seccomp.BPF(table)
	if err := append(problems, more...).Err(); err != nil {
		return nil, nil, err
	}
	spec.NotifyFilter, spec.WithholdNames, spec.WithholdUnlink = filter, true, s.protectsLinks

	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot make the supervisor's socket: %w", err)
	}
	s.errands = inner.Errands(ends[0])
	onHumbleThread(func(err error) {
		defer close(s.done)
		if err == nil {
			err = s.serve()
		}
		if err != nil {
			s.Failed(fmt.Errorf("the supervisor failed: %w", err))
		}
	})
	return s, os.NewFile(uintptr(ends[1]), "supervisor socket"), nil
}

// Close returns when the supervisor has stopped. Any call that still waits fails.
func (s *Supervisor) Close() {
	_ = unix.Shutdown(int(s.errands), unix.SHUT_RDWR)
	<-s.done
	_ = unix.Close(int(s.errands))
}

func (s *Supervisor) serve() error {
	fd, root, err := s.errands.Listener()
	if errors.Is(err, io.EOF) {
		return nil // the sandbox did not start, and the runner says why
	} else if err != nil {
		return err
	}
	s.listener, s.sandboxRoot = listener(fd), root
	defer unix.Close(root)
	defer unix.Close(fd)
	s.listener.wakeInPlace()
	if s.ownFiles, err = unix.Open("/proc/thread-self/fd", unix.O_PATH|unix.O_CLOEXEC, 0); err != nil {
		return err
	}
	defer unix.Close(s.ownFiles)
	defer s.callers.forget()

	var n notification
	for waits := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}, {Fd: int32(s.errands)}}; ; {
		_, err := unix.Poll(waits, -1)
		switch {
		case err != nil:
		case waits[1].Revents != 0 || waits[0].Revents&unix.POLLHUP != 0:
			return nil
		case waits[0].Revents&unix.POLLIN != 0:
			if err = s.listener.receive(&n); err == nil {
				s.listener.answer(n.id, s.handle(&n))
			}
		}
		// ENOENT is a call that a signal has taken back.
		if err != nil && !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.ENOENT) {
			return err
		}
	}
}

// handle returns the result of a call.
func (s *Supervisor) handle(n *notification) error {
	from, err := s.callers.get(n.thread)
	if err != nil {
		return err
	}
	c, err := s.forms[n.number].decode(n, from, s.buffer)
	if err != nil {
		return err
	}
	if !s.listener.waiting(n.id) {
		return errAnswered
	}
	switch c.op {
	case opOpen:
		return s.open(&c)
	case opMkdir, opMknod, opSymlink:
		return s.create(&c)
	case opLink:
		return s.link(&c)
	case opRename:
		return s.rename(&c)
	case opBind:
		return s.bind(&c)
	case opRemove:
		return s.remove(&c)
	}
	return unix.ENOSYS
}
