package run

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/remedy"
	"github.com/cordonc/cordonc/internal/sandbox/ask"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/sandbox/proxy"
	"github.com/cordonc/cordonc/internal/sandbox/supervise"
	"github.com/cordonc/cordonc/policy"
)

// chooseSupervision decides what the supervisor judges. What it does not is left to mounts, for which the grants are searched.
//
//	the policy has, inside a grant    the supervisor judges
//	no protection                     nothing, or writes if that spares a long search for pipes
//	only write protections            writes
//	a deny                            writes and reads, unless late-match is left open
func chooseSupervision(s *session, sockets supervise.Sockets) (judged enforce.ByName, warnings diag.List) {
	withheld, asksAboutFiles := s.Policy.Withheld(), len(s.Policy.AskRoots) > 0
	judged.Writes = asksAboutFiles ||
		!s.gaps.leavesOpen(enforce.DeniedPathCreation) && (withheld != policy.NoAccess || enforce.PipeSearchIsLong(s.Policy))
	judged.Reads = asksAboutFiles || withheld == policy.CanRead && !s.gaps.leavesOpen(enforce.LateMatch)
	if planGateway(s) || judged.Writes || sockets.Any() || s.Observe != nil || s.Policy.Policy.Ask.Block.On {
		if s.noSupervisor() == nil {
			s.supervisor, s.judgesWrites = &supervisor{judged: judged, sockets: sockets}, judged.Writes
		} else {
			judged = enforce.ByName{}
		}
	}
	if !judged.Reads && withheld == policy.CanRead || !judged.Writes && withheld == policy.CanWrite {
		s.Policy, warnings = s.Policy.Searched()
	}
	return judged, warnings
}

// withUnsupervisedGaps completes the problems of a plan that has no supervisor, and makes them say what this host lacks.
func withUnsupervisedGaps(s *session, problems diag.List) diag.List {
	problems = enforce.WithLateMatches(problems, s.Policy, diag.Error)
	for _, gap := range []enforce.Gap{enforce.DeniedPathCreation, enforce.LateMatch} {
		if slices.ContainsFunc(problems, gap.Matches) && s.noSupervisor() != nil {
			explainGap(problems, gap, s.noSupervisor().Cause, s.noSupervisor().Remedy)
		}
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
	sockets supervise.Sockets
	judged  enforce.ByName
	// onHost takes its place if there are no mounts.
	onHost supervise.Scope

	answers   ask.Memory
	observing sync.Mutex
	refusals  refusals[string]
	config    supervise.Config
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
		Policy: s.Policy, Sockets: v.sockets, Gateway: s.network.namespace.gateway, Answers: &v.answers, Failed: v.abortFunc(s),
		Warn: func(d diag.Diagnostic) { v.refusals.tell(d.Message+d.Detail+d.Hint, d) }, WarnOfRemote: s.warn,
	}
	v.refusals.warn, v.refusals.postpone, v.refusals.what = s.warn, s.job.relay != nil, "changes by git"
	if v.onHost != supervise.Nothing {
		config.Judges = v.onHost
	} else if v.judged.Reads {
		config.Judges = supervise.Opens
	} else if v.judged.Writes {
		config.Judges = supervise.Writes
	}
	if s.Observe != nil {
		config.Observe = func(attempt supervise.Attempt) {
			v.observing.Lock()
			defer v.observing.Unlock()
			s.Observe(attempt)
		}
		s.network.observeAddress = func(to policy.Connect, address netip.AddrPort) {
			config.Observe(supervise.Attempt{Op: supervise.Proxy, Host: to.String(), Address: address})
		}
		s.network.observe = func(outcome proxy.Outcome) {
			if outcome.Verdict != policy.Allow && s.Policy.Network.Endpoint(outcome.To) != nil && len(outcome.Remedy) == 0 {
				config.Observe(supervise.Attempt{Op: supervise.Request, Host: outcome.Subject(), Refused: true, Reason: outcome.Reason, Hint: outcome.Hint})
				return
			}
			host := lists.Either(outcome.IsLookup, outcome.To.Host, outcome.To.String())
			for _, line := range lists.Either(len(outcome.Remedy) > 0, outcome.Remedy, remedy.Lines{{}}) {
				config.Observe(supervise.Attempt{Op: supervise.Proxy, Host: host, Refused: outcome.Verdict != policy.Allow, Remedy: line, Reason: outcome.Reason})
			}
		}
	} else if config.Judges == supervise.Nothing && !v.sockets.Any() && config.Gateway == nil {
		return nil
	}
	if v.config = config; v.onHost != supervise.Nothing {
		return nil // The backend starts it, once the proxy has a port.
	}
	return v.start(s)
}

func (v *supervisor) start(s *session) error {
	running, socket, err := supervise.Start(v.config, &s.spec)
	if err != nil {
		return err
	}
	v.running, s.syscalls, s.notifyFilter = running, running.Filter, running.NotifyFilter
	s.files.handOver(inner.SupervisorFD, socket)
	return nil
}

func (v *supervisor) detach(s *session) error {
	if v.running != nil {
		v.running.Close()
	}
	v.refusals.finish()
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
