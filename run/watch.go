//go:build linux || darwin

package run

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
)

// startGrace is how long a launcher may go on after the user has asked for an end.
const startGrace = time.Second

// watch serves the run from the launch to the result.
func (s *session) watch() {
	signals := make(chan os.Signal, 16)
	s.job.subscribe(signals)
	// The signals are the caller's again by the time that Wait returns.
	defer close(s.done)
	defer signal.Stop(signals)
	if s.adoptsOrphans() {
		// A channel of its own, so that a burst of these cannot crowd out a signal for the command.
		s.orphans = make(chan os.Signal, 1)
		signal.Notify(s.orphans, syscall.SIGCHLD)
		defer signal.Stop(s.orphans)
		s.reapOrphans()
	}

	if err := s.approve(); err != nil {
		s.abandon(err)
	} else {
		// If this fails the launcher has, and says why.
		_ = s.spec.Send(s.control)
	}
	s.serve(s.control.messages(), signals)
	s.control.kill()
	launcherErr := s.launcher.Wait()
	releaseErr := s.release()
	if s.result = s.ending.result(s, launcherErr); s.result == nil {
		s.result = releaseErr
	} else if releaseErr != nil {
		s.warn(diag.Warningf(diag.Range{}, "%v", releaseErr))
	}
}

func (s *session) serve(messages <-chan inner.Message, signals <-chan os.Signal) {
	cancelled := s.ctx.Done()
	var graceOver <-chan time.Time
	var interruption syscall.Signal
	for {
		select {
		case m, open := <-messages:
			if !open {
				return
			}
			s.handle(m)
		case received := <-signals:
			if sig := received.(syscall.Signal); s.job.forward(sig, s.hasStarted()) && graceOver == nil && !s.hasStarted() {
				interruption, graceOver = sig, time.After(startGrace)
			}
		case <-s.orphans:
			s.reapOrphans()
		case s.job.pendingTurn() <- struct{}{}:
			s.job.control()
		case <-graceOver:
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
		s.job.commandStarted(s.spec.Foreground)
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
	s.control.kill()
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
