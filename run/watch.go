//go:build linux || darwin

package run

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
)

// ending is what is known of how a run ended.
type ending struct {
	// last is the stage's final message. It has no Kind if the stage went without one.
	last inner.Message
	// exceeded is the first limit that was hit.
	exceeded Limit
	// abandoned is why the runner ended the run itself, if it did.
	abandoned error
}

func (e *ending) exceed(limit Limit) {
	if e.exceeded == "" {
		e.exceeded = limit
	}
}

// startGrace is how long a launcher may go on after the user has asked for an end.
const startGrace = time.Second

// watch serves the run from the launch to the result.
func (s *session) watch() {
	signals := make(chan os.Signal, 16)
	s.subscribe(signals)
	defer signal.Stop(signals)
	defer close(s.done)

	if err := s.approve(); err != nil {
		s.abandon(err)
	} else {
		// If this fails the launcher has, and says why.
		_ = s.spec.Send(s.control)
	}
	s.serve(s.messages(), signals)
	s.kill()
	launcherErr := s.launcher.Wait()
	releaseErr := s.release()
	if s.result = s.conclude(launcherErr); s.result == nil {
		s.result = releaseErr
	} else if releaseErr != nil {
		s.warn(diag.Warningf(diag.Range{}, "%v", releaseErr))
	}
}

func (s *session) messages() <-chan inner.Message {
	messages := make(chan inner.Message)
	go func() {
		defer close(messages)
		for control := bufio.NewReader(s.control); ; {
			m, err := inner.Receive(control)
			if err != nil {
				return
			}
			messages <- m
		}
	}()
	return messages
}

func (s *session) serve(messages <-chan inner.Message, signals <-chan os.Signal) {
	cancelled := s.ctx.Done()
	var impatient <-chan time.Time
	var interruption syscall.Signal
	for {
		select {
		case m, open := <-messages:
			if !open {
				return
			}
			s.handle(m)
		case received := <-signals:
			if sig := received.(syscall.Signal); s.forward(sig) && impatient == nil && !s.hasStarted() {
				interruption, impatient = sig, time.After(startGrace)
			}
		case s.job.pendingTurn() <- struct{}{}:
			s.controlJob()
		case <-impatient:
			if !s.hasStarted() {
				s.abandon(killedBy(interruption))
			}
		case <-cancelled:
			cancelled = nil
			s.abandon(context.Cause(s.ctx))
		}
	}
}

func (s *session) handle(m inner.Message) {
	switch m.Kind {
	case inner.Started:
		s.commandStarted()
		close(s.started)
	case inner.Stopped:
		s.job.stoppedBy = syscall.Signal(m.Number)
	case inner.OutOfWallTime:
		if s.ending.last.Kind == 0 {
			s.ending.exceed(WallTime)
		}
	case inner.OutOfMemory:
		s.ending.exceed(Memory)
	case inner.OutOfCPUTime:
		s.ending.exceed(CPUTime)
	default:
		s.ending.last = m
	}
}

func (s *session) abandon(reason error) {
	if s.ending.last.Kind != 0 {
		return // it has ended of its own accord
	}
	s.ending.abandoned = reason
	s.kill()
	if !s.hasStarted() {
		// There may be no stage yet to notice, for instance while a mount hangs.
		launcher := s.launcher.Process
		time.AfterFunc(startGrace, func() {
			if launcher.Signal(syscall.Signal(0)) == nil {
				_ = syscall.Kill(-launcher.Pid, syscall.SIGKILL)
			}
		})
	}
}

// conclude returns the result of the run.
func (s *session) conclude(launcherErr error) error {
	last, exceeded := s.ending.last, s.ending.exceeded
	output := strings.TrimSpace(s.launcherOutput.String())
	switch {
	case exceeded == WallTime, exceeded == OutputSize:
		return s.blame(killedBy(syscall.SIGKILL), exceeded)
	case exceeded == FileSize:
		return s.blame(killedBy(syscall.SIGXFSZ), exceeded)
	case s.ending.abandoned != nil:
		return s.ending.abandoned
	case last.Kind == inner.Ended:
		return s.exitError(syscall.WaitStatus(last.Number))
	case last.Kind == inner.NotFound, last.Kind == inner.ExecFailed:
		return s.execError(last.Text, syscall.Errno(last.Number))
	case last.Kind == inner.WrongMount:
		return setupError("find what is changing it, and run again", "%s was not mounted as planned: it changed while the sandbox was being built", last.Text)
	case last.Kind == inner.SetupFailed:
		return setupError("", "cannot %s in the sandbox: %v", last.Text, syscall.Errno(last.Number))
	case s.hasStarted():
		return fmt.Errorf("the sandbox was ended from outside while the command ran (%w) %s", launcherErr, output)
	}
	return launchError(output, launcherErr)
}

func (s *session) exitError(status syscall.WaitStatus) error {
	exit := &ExitError{Status: status.ExitStatus()}
	if status.Signaled() {
		exit = killedBy(status.Signal())
	}
	// A shell passes on the death of its child as a status, so Signal is not the test.
	limits := s.Policy.Limits
	switch signal := syscall.Signal(exit.Status - statusSignal); {
	case signal == syscall.SIGXCPU && limits.CPUTime.Value > 0:
		return s.blame(exit, CPUTime)
	case signal == syscall.SIGXFSZ && limits.FileSize.Value > 0:
		return s.blame(exit, FileSize)
	case exit.Signal == syscall.SIGSYS && len(s.spec.Filter) > 0:
		exit.Cause = new(diag.Errorf(diag.Range{}, "the syscall filter killed the command"))
		return exit
	}
	switch exceeded := s.ending.exceeded; {
	case exceeded == Memory, exceeded == Processes:
		if exit.Status != 0 {
			return s.blame(exit, exceeded)
		}
		survived := s.describe(exceeded)
		survived.Level = diag.Warning
		s.warn(survived)
	case exceeded == CPUTime && exit.Signal == syscall.SIGKILL:
		return s.blame(exit, exceeded)
	}
	if exit.Status == 0 {
		return nil
	}
	return exit
}
