package run

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/sandbox/ask"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/sandbox/proxy"
	"github.com/cordonc/cordonc/internal/sandbox/supervise"
	"github.com/cordonc/cordonc/policy"
)

// planSupervision chooses what has to serve the sandbox, and returns the problems that are left with that.
func planSupervision(s *session, plan *enforce.Plan, problems diag.List) diag.List {
	gap := enforce.DeniedPathCreation
	creatable := slices.ContainsFunc(problems, gap.Matches)
	guards := creatable && !s.gaps.leavesOpen(gap) || len(plan.AskRoots) > 0
	if guards || s.Observe != nil || plan.Policy.Ask.Block.On {
		if obstacle := s.noSupervisor(); obstacle != nil {
			explainGap(problems, gap, obstacle.Cause, obstacle.Remedy)
		} else {
			s.supervisor = &supervisor{guardsNames: guards}
			if guards {
				problems, creatable = slices.DeleteFunc(problems, gap.Matches), false
			}
		}
	}
	// Where the command can make denied names, a new one says nothing about the host.
	if watch := supervise.NewWatcher(plan, !creatable); watch != nil {
		s.lateAttachments = append(s.lateAttachments, &watcher{Watcher: watch})
	}
	return problems
}

// aborter ends a run from another goroutine, and keeps the first reason.
type aborter struct {
	reason atomic.Pointer[error]
}

func (a *aborter) abortFunc(s *session) func(error) {
	return func(reason error) {
		a.reason.CompareAndSwap(nil, &reason)
		s.control.kill()
	}
}

// conclude makes the reason the result of the run.
func (a *aborter) conclude(s *session) {
	if reason := a.reason.Load(); reason != nil {
		s.ending.abandoned = cmp.Or(s.ending.abandoned, *reason)
	}
}

// supervisor attaches a [supervise.Supervisor], and joins the proxy to the same questions and observer.
type supervisor struct {
	aborter
	guardsNames bool

	answers   ask.Memory
	observing sync.Mutex
	running   *supervise.Supervisor
}

func (v *supervisor) attach(s *session) error {
	v.answers.Prompt, v.answers.Keepable = newPrompt(s), s.keepable
	if s.Policy.Policy.AsksForHosts() {
		s.network.ask = func(ctx context.Context, to policy.Connect) bool {
			return v.answers.Ask(ctx, ask.Question{Action: "connect to", Subject: to.String(), Needs: ask.Connect})
		}
	}
	config := supervise.Config{
		Policy: s.Policy, Answers: &v.answers, Failed: v.abortFunc(s),
	}
	if v.guardsNames {
		config.Judges = supervise.Writes
	}
	if s.Observe != nil {
		config.Observe = func(attempt supervise.Attempt) {
			v.observing.Lock()
			defer v.observing.Unlock()
			s.Observe(attempt)
		}
		s.network.observe = func(outcome proxy.Outcome) {
			config.Observe(supervise.Attempt{Op: supervise.Proxy, Host: outcome.To.String(), Refused: outcome.Verdict != policy.Allow, Remedy: outcome.Remedy})
		}
	} else if !v.guardsNames {
		return nil
	}

	running, socket, err := supervise.Start(config, &s.spec)
	if err != nil {
		return err
	}
	v.running, s.syscalls = running, running.Filter
	s.files.handOver(inner.SupervisorFD, socket)
	return nil
}

func (v *supervisor) detach(s *session) error {
	if v.running != nil {
		v.running.Close()
	}
	v.conclude(s)
	kept, declined := v.answers.Results()
	for _, q := range declined {
		if s.Observe != nil && q.Needs != ask.Connect {
			s.Observe(supervise.Attempt{Op: map[bool]supervise.Op{true: supervise.Read, false: supervise.Create}[q.Needs == ask.Read], Path: q.Subject, Refused: true})
		}
	}
	if len(kept) > 0 {
		s.kept = new(ask.AsPolicy(s.Policy, kept))
	}
	return nil
}

// watcher attaches a [supervise.Watcher].
type watcher struct {
	aborter
	*supervise.Watcher
}

func (w *watcher) attach(s *session) error { return w.Start(w.abortFunc(s)) }

func (w *watcher) detach(s *session) error {
	w.Stop()
	w.conclude(s)
	return nil
}
