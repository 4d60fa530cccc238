//go:build linux || darwin

package run

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/systable"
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

// session is one run. The runner starts the backend's launcher, the launcher
// starts the inner stage, and the stage starts the command.
type session struct {
	*Cmd
	// Policy is the Cmd's, as this machine mounts it.
	Policy *policy.Resolved
	// name is unique to the run, for what it makes on the host.
	name    string
	backend backendInfo
	spec    inner.Spec
	// noSupervisor says why the supervisor cannot work here, or is nil if it can. Only a run that needs one asks.
	noSupervisor func() *supervise.Obstacle
	// syscalls is what the stage is to filter. notifyFilter compiles the supervisor's filter, and is nil if none has started.
	syscalls     systable.Table
	notifyFilter func() ([]byte, error)
	// approve calls lastChecks, the first time.
	approve func() error

	// privateDir calls makePrivateDir, the first time.
	privateDir func() (string, error)

	gaps    gapFilter
	program programLookup
	janitor janitor.Janitor
	limits  limits
	job     job
	network network
	// supervisor is nil unless the policy needs one. kept has the user's answers of "always", if there were any.
	supervisor attachment
	kept       *policy.Policy
	// judgesWrites is true if the supervisor keeps the command from making protected names.
	judgesWrites bool
	// lateAttachments look at the host's files, so they are attached last, just before the launch.
	attachments, lateAttachments []attachment

	files          launcherFiles
	launcher       *exec.Cmd
	launcherOutput bytes.Buffer
	control        controlSocket
	// orphans is nil unless the runner has to reap them.
	orphans chan os.Signal

	// started is closed when the command runs, and done when result is set.
	started, done chan struct{}
	ending        ending
	result        error
}

func startSession(c *Cmd) (*session, error) {
	s := &session{Cmd: c, Policy: c.Policy, name: "cordonc-" + rand.Text()[:16], started: make(chan struct{}), done: make(chan struct{})}
	go probePidfd()
	s.approve, s.privateDir = sync.OnceValue(s.lastChecks), sync.OnceValues(s.makePrivateDir)
	s.noSupervisor = sync.OnceValue(func() *supervise.Obstacle { return findObstacle(c.Policy.Host.OS, c.Backend) })
	if err := s.launch(); err != nil {
		s.files.closeHandedOver()
		_ = s.release()
		close(s.done)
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

// probePidfd has package os find out whether the kernel has pidfds, which takes it a whole child
// process. It would otherwise do so just before it starts the launcher.
func probePidfd() {
	if self, err := os.FindProcess(os.Getpid()); err == nil {
		_ = self.Release()
	}
}

func (s *session) hasStarted() bool {
	select {
	case <-s.started:
		return true
	default:
		return false
	}
}

func (s *session) launch() (err error) {
	var activated activation
	if err := activated.take(s); err != nil {
		return err
	}
	if s.Observe != nil && s.noSupervisor() != nil {
		return setupError(s.noSupervisor().Remedy, "the command cannot be observed, because %s", s.noSupervisor().Cause)
	}
	if len(s.Policy.AskRoots) > 0 && s.noSupervisor() == nil {
		s.Policy = s.Policy.Supervised()
	}
	if s.gaps, err = newGapFilter(s.Policy, s.Cmd); err != nil {
		return err
	}
	s.spec = inner.Spec{
		Args: s.Args,
		Env:  s.Policy.Environment.Values(s.Policy.Host.Env),
		Dir:  s.Policy.WorkingDir,
	}
	if err := s.network.prepare(s); err != nil {
		return err
	}
	s.program = programLookup{s.Policy, s.Args[0], &s.spec}
	builder, err := s.prepare()
	if err != nil {
		return err
	}
	s.program.warnIfHidden(s.warn)
	if s.control.File, err = s.files.socketTo(inner.ControlFD, "control socket"); err != nil {
		return err
	}
	s.job = job{stage: s.control, standsIn: s.ForwardSignals, warn: s.warn, turn: make(chan struct{}, 1)}
	if err := s.attach(&streams{}, &s.limits, &activated, s.supervisor, &s.network); err != nil {
		return err
	}

	if s.launcher, err = builder.launcher(s); err != nil {
		return err
	}
	if s.checkOnly {
		return cmp.Or(s.approve(), errChecked)
	}
	if err := s.attach(&heldCaches{}); err != nil {
		return err
	}
	if err := s.createDirs(); err != nil {
		return err
	}
	if err := s.attach(s.lateAttachments...); err != nil {
		return err
	}
	if s.limits.scope != nil {
		s.limits.scope.Wrap(s.launcher)
	}
	// The command's streams go as extra files, so that the launcher's messages
	// stay apart from the command's. A session of its own keeps the terminal's
	// signals from it.
	s.launcher.ExtraFiles = s.files.extra
	s.launcher.Stderr = &s.launcherOutput
	s.launcher.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := s.launcher.Start(); err != nil {
		return setupError("", "cannot start the sandbox: %v", err).asUnusable(err.Error())
	}
	s.janitor.AwaitLauncher(s.launcher.Process.Pid)
	s.files.closeHandedOver()
	return nil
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

// release undoes launch, and returns the first error.
func (s *session) release() (err error) {
	for _, a := range slices.Backward(s.attachments) {
		err = cmp.Or(err, a.detach(s))
	}
	// These may write to the terminal, which has its own modes again by now.
	s.network.refusals.finish()
	if s.kept != nil {
		err = cmp.Or(err, s.Keep(*s.kept))
	}
	if s.limits.scope != nil {
		s.limits.scope.Close()
	}
	if s.control.File != nil {
		_ = s.control.Close()
	}
	return cmp.Or(err, s.janitor.Finish())
}

func (s *session) signal(signal syscall.Signal) error {
	if (inner.Message{Kind: inner.SignalCommand, Number: int(signal)}).Send(s.control) != nil {
		return os.ErrProcessDone
	}
	return nil
}

func (s *session) usedBackend() Backend { return s.backend.name }

func (s *session) wait() error {
	<-s.done
	return s.result
}

// temporaryDir makes a directory that ends with the run.
func (s *session) temporaryDir(dir string) (string, error) {
	if err := s.janitor.Add(janitor.Task{Tree: dir}); err != nil {
		return "", err
	}
	return dir, os.Mkdir(dir, 0o700)
}

func findObstacle(system host.OS, backend Backend) *supervise.Obstacle {
	if system != host.Linux {
		return &supervise.Obstacle{Cause: "macOS has no supervisor", Remedy: "use Linux"}
	}
	if backend == Landlock {
		return supervise.FindObstacleOnHost()
	}
	return supervise.FindObstacle()
}
