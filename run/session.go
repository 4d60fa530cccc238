//go:build linux || darwin

package run

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/sandbox/cgroup"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/sandbox/janitor"
	"github.com/cordonc/cordonc/internal/sandbox/supervise"
	"github.com/cordonc/cordonc/policy"
)

// attachment is something on the host that serves the sandbox while it runs.
type attachment interface {
	// attach comes before the launch. It may change the spec and hand over files.
	attach(s *session) error
	// detach comes when no process of the sandbox is left, or after any failure
	// to start, in which case attach may not have finished.
	detach(s *session) error
}

// session is one run. The runner starts a launcher (bwrap or an OCI runtime),
// the launcher starts the inner stage, and the stage starts the command.
type session struct {
	*Cmd
	// Policy is the Cmd's, as this machine mounts it.
	Policy *policy.Resolved
	// name is unique to the run, for what it makes on the host.
	name    string
	spec    inner.Spec
	janitor janitor.Janitor
	backend Backend
	// noSupervisor says why the supervisor cannot work here, or is nil if it can. Only a run that needs one asks.
	noSupervisor func() *supervise.Obstacle

	// syscalls is what the stage is to filter. approve calls lastChecks, the first time.
	syscalls policy.SyscallTable
	approve  func() error

	// supervisor and sentry are nil unless the policy needs them.
	supervisor, sentry attachment
	// kept holds the user's answers of "always", if there were any.
	kept *policy.Policy
	// mountCheck is nil where there are no mounts.
	mountCheck attachment

	attachments []attachment
	cgroups     []cgroupLimit
	scope       *cgroup.Scope
	scopeErr    error
	job         job
	network     network

	// files are the launcher's descriptors from 3 on. handedOver are those to close after the launch.
	files, handedOver []*os.File
	launcher          *exec.Cmd
	launcherOutput    bytes.Buffer
	control           *os.File

	// started is closed when the command runs, and done when result is set.
	started, done chan struct{}
	ending        ending
	result        error
}

func start(c *Cmd) (*session, error) {
	s := &session{Cmd: c, Policy: c.Policy, name: "cordonc-" + rand.Text()[:16], started: make(chan struct{}), done: make(chan struct{})}
	s.approve, s.noSupervisor = sync.OnceValue(s.lastChecks), sync.OnceValue(s.findObstacle)
	if err := s.launch(); err != nil {
		s.closeHandedOver()
		_ = s.release()
		return nil, err
	}
	go s.watch()
	select {
	case <-s.started:
	case <-s.done:
		if !s.hasStarted() {
			return nil, s.result
		}
	}
	return s, nil
}

func (s *session) hasStarted() bool {
	select {
	case <-s.started:
		return true
	default:
		return false
	}
}

func (s *session) launch() error {
	if s.Observe != nil && s.noSupervisor() != nil {
		return setupError(s.noSupervisor().Remedy, "the command cannot be observed, because %s", s.noSupervisor().Cause)
	}
	if len(s.Policy.AskRoots) > 0 && s.noSupervisor() == nil {
		s.Policy = s.Policy.Supervised()
	}
	if err := s.acceptGaps(); err != nil {
		return err
	}
	s.spec = inner.Spec{
		Args: s.Args,
		Env:  s.Policy.Environment.Values(s.Policy.Host.Env),
		Dir:  s.Policy.WorkingDir,
	}
	launcher, err := s.prepare()
	if err != nil {
		return err
	}
	s.warnOfHiddenProgram()
	if err := s.connect(); err != nil {
		return err
	}
	if err := s.attach(&streams{}, limits{}, s.supervisor, &s.network); err != nil {
		return err
	}

	if s.launcher, err = launcher(); err != nil {
		return err
	}
	if err := s.createDirs(); err != nil {
		return err
	}
	if err := s.attach(s.sentry, s.mountCheck); err != nil {
		return err
	}
	if s.scope != nil {
		s.scope.Wrap(s.launcher)
	}
	// The command's streams go as extra files, so that the launcher's messages
	// stay apart from the command's. A session of its own keeps the terminal's
	// signals from it.
	s.launcher.ExtraFiles = s.files
	s.launcher.Stderr = &s.launcherOutput
	s.launcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := s.launcher.Start(); err != nil {
		return setupError("", "cannot start the sandbox: %v", err)
	}
	s.closeHandedOver()
	return nil
}

func (s *session) findObstacle() *supervise.Obstacle {
	if s.Policy.Host.OS != host.Linux {
		return &supervise.Obstacle{Cause: "macOS has no supervisor", Remedy: "use Linux"}
	}
	return supervise.FindObstacle()
}

// attach passes over those that are nil.
func (s *session) attach(attachments ...attachment) error {
	for _, a := range attachments {
		if a == nil {
			continue
		}
		s.attachments = append(s.attachments, a)
		if err := a.attach(s); err != nil {
			return err
		}
	}
	return nil
}

// connect makes the control socket. The sandbox lives only while the runner's end is open.
func (s *session) connect() (err error) {
	s.control, err = s.socketTo(inner.ControlFD, "control socket")
	return err
}

// socketTo returns a socket whose other end the stage has as descriptor fd.
func (s *session) socketTo(fd int, name string) (*os.File, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot make the %s: %w", name, err)
	}
	unix.CloseOnExec(ends[0])
	unix.CloseOnExec(ends[1])
	s.handOver(fd, os.NewFile(uintptr(ends[1]), name))
	return os.NewFile(uintptr(ends[0]), name), nil
}

// share gives the launcher a file as descriptor fd.
func (s *session) share(fd int, file *os.File) {
	for len(s.files) <= fd-3 {
		s.files = append(s.files, nil)
	}
	s.files[fd-3] = file
}

// handOver is share for a file that the runner has no further use for.
func (s *session) handOver(fd int, file *os.File) {
	s.share(fd, file)
	s.handedOver = append(s.handedOver, file)
}

func (s *session) closeHandedOver() {
	for _, file := range s.handedOver {
		_ = file.Close()
	}
	s.handedOver = nil
}

// release undoes launch, and returns the first error.
func (s *session) release() (err error) {
	for _, a := range slices.Backward(s.attachments) {
		err = cmp.Or(err, a.detach(s))
	}
	// Keep may write to the terminal, which has its own modes again by now.
	if s.kept != nil {
		err = cmp.Or(err, s.Keep(*s.kept))
	}
	if s.scope != nil {
		s.scope.Close()
	}
	if s.control != nil {
		_ = s.control.Close()
	}
	return cmp.Or(err, s.janitor.Finish())
}

// kill ends the sandbox: the stage exits when it has no more requests to read.
// It is safe to call from any goroutine, at any time.
func (s *session) kill() {
	if control, err := s.control.SyscallConn(); err == nil {
		_ = control.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_WR) })
	}
}

// ask drops its error: if the stage is gone, watch is about to find that out.
func (s *session) ask(kind inner.Kind, signal syscall.Signal) {
	_ = inner.Message{Kind: kind, Number: int(signal)}.Send(s.control)
}

func (s *session) signal(signal syscall.Signal) error {
	if (inner.Message{Kind: inner.SignalCommand, Number: int(signal)}).Send(s.control) != nil {
		return os.ErrProcessDone
	}
	return nil
}

func (s *session) wait() error {
	<-s.done
	return s.result
}
