package run

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/inner"
	"github.com/cordonc/cordonc/internal/supervise"
)

// planSupervision chooses what has to serve the sandbox, and returns the problems that are left with that.
func (s *session) planSupervision(plan *compile.Plan, landlock inner.Landlock, problems diag.List) diag.List {
	isCreation := func(d diag.Diagnostic) bool { return d.Code == compile.DeniedPathCreation.Name }
	creatable := slices.ContainsFunc(problems, isCreation)
	if creatable && landlock.BacksSupervisor() && !s.leavesOpen(compile.DeniedPathCreation) {
		s.supervisor, creatable = &supervisor{}, false
		problems = slices.DeleteFunc(problems, isCreation)
	}
	for i := range problems {
		if isCreation(problems[i]) {
			problems[i].Hint = "use Linux 5.19 or later with Landlock enabled, " + problems[i].Hint
		}
	}
	// Where the command can make denied names, a new one says nothing about the host.
	if watch := supervise.NewSentry(plan, !creatable); watch != nil {
		s.sentry = &sentry{Sentry: watch}
	}
	return problems
}

// alarm ends a run from another goroutine, and keeps the first reason.
type alarm struct {
	reason atomic.Pointer[error]
}

func (a *alarm) raiser(s *session) func(error) {
	return func(reason error) {
		a.reason.CompareAndSwap(nil, &reason)
		s.kill()
	}
}

// conclude makes the reason the result of the run.
func (a *alarm) conclude(s *session) {
	if reason := a.reason.Load(); reason != nil {
		s.ending.abandoned = cmp.Or(s.ending.abandoned, *reason)
	}
}

// supervisor attaches a [supervise.Supervisor].
type supervisor struct {
	alarm
	running *supervise.Supervisor
}

func (v *supervisor) attach(s *session) error {
	running, socket, err := supervise.Start(supervise.Config{Policy: s.Policy, Failed: v.raiser(s)}, &s.spec)
	if err == nil {
		v.running = running
		s.handOver(inner.SupervisorFD, socket)
	}
	return err
}

func (v *supervisor) detach(s *session) error {
	if v.running != nil {
		v.running.Close()
	}
	v.conclude(s)
	return nil
}

// sentry attaches a [supervise.Sentry].
type sentry struct {
	alarm
	*supervise.Sentry
}

func (w *sentry) attach(s *session) error { return w.Start(w.raiser(s)) }

func (w *sentry) detach(s *session) error {
	w.Stop()
	w.conclude(s)
	return nil
}
