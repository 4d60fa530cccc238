package supervise

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/sandbox/ask"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// Config says what a [Supervisor] is to do.
type Config struct {
	// Policy is as the sandbox is mounted: the result of [policy.Resolved.Supervised].
	Policy *policy.Resolved
	// Judges says which calls are judged. Asking about files implies [Opens].
	Judges Scope
	// Answers is needed if the policy asks about files.
	Answers *ask.Memory
	// Observe, if set, is told of each attempt before it is made, on one goroutine.
	Observe func(Attempt)
	// CallerIsRootInside is true if the sandbox maps the caller's ids to 0.
	CallerIsRootInside bool
	// Failed is called if the supervisor cannot go on. It has to end the run.
	Failed func(error)
}

// Supervisor serves the calls of one sandbox.
type Supervisor struct {
	Config
	// Filter is the policy's syscall filter, less what the supervisor has taken over.
	Filter systable.Table

	GuardsNames, asks, protectsLinks bool
	// forms and refusals are by the numbers of the calls.
	forms    map[uint32]form
	refusals map[uint32]systable.Entry
	stage    inner.StageClient
	// answered is an eventfd that counts the user's answers.
	answered   int
	ctx        context.Context
	cancel     func()
	background sync.WaitGroup
	fifos      fifos

	// The rest belongs to the serving thread.
	listener listener
	callers  callers
	// ownFiles is /proc/thread-self/fd, and sandboxRoot the root that the command started with.
	ownFiles, sandboxRoot int
	// ownLinks holds entries of ownFiles open, by number.
	ownLinks map[int]int
	umask    int
	buffer   []byte
	// parked are the calls that wait for an answer, be it to their own question or another's.
	parked       []notification
	questionOpen bool
	trees        []tree
	treesChecked time.Time
}

// Start adds to the spec what the inner stage needs, and waits for the sandbox
// to call. The file is the stage's [inner.SupervisorFD].
func Start(config Config, spec *inner.Spec) (*Supervisor, *os.File, error) {
	s := &Supervisor{
		Config: config, Filter: config.Policy.Syscalls, asks: len(config.Policy.AskRoots) > 0,
		forms: map[uint32]form{}, refusals: map[uint32]systable.Entry{},
		callers: callers{}, ownLinks: map[int]int{}, umask: -1, buffer: make([]byte, unix.PathMax),
	}
	s.GuardsNames = s.Judges > Nothing || s.asks
	s.protectsLinks = s.GuardsNames && protectsLinks(s.Policy)
	if err := s.configureStage(spec); err != nil {
		return nil, nil, err
	}

	var err error
	if s.answered, err = unix.Eventfd(0, unix.EFD_CLOEXEC); err != nil {
		return nil, nil, fmt.Errorf("cannot start the supervisor: %w", err)
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		_ = unix.Close(s.answered)
		return nil, nil, fmt.Errorf("cannot start the supervisor: %w", err)
	}
	s.addTreeRules(spec)
	s.stage = inner.StageClient(ends[0])
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.background.Add(1)
	onUnprivilegedThread(func(err error) {
		defer s.background.Done()
		if err == nil {
			err = s.serve()
		}
		if err != nil {
			s.Failed(fmt.Errorf("the supervisor failed: %w", err))
		}
	})
	return s, os.NewFile(uintptr(ends[1]), "supervisor socket"), nil
}

// configureStage has the stage send the supervisor its calls, and withhold from the command what it judges.
func (s *Supervisor) configureStage(spec *inner.Spec) error {
	var rules []sysrule.Rule
	if s.Observe != nil {
		s.Filter, rules = s.takeOverRefusals()
	}
	for _, f := range forms {
		entry, exists := s.Policy.Syscalls.Call(f.name)
		if rule, trapped := s.trap(f); exists && trapped {
			s.forms[entry.Number], rules = f, append(rules, rule)
		}
	}
	table, problems := systable.Stacked(s.Policy.Host.Arch, rules...)
	filter, more := seccomp.BPF(table)
	spec.NotifyFilter = filter
	spec.SuperviseNames, spec.SuperviseUnlink, spec.SuperviseOpens = s.GuardsNames, s.protectsLinks, s.asks
	for _, grant := range s.Policy.Grants {
		if s.asks && grantedToLandlock(s.Policy, &grant) {
			spec.Granted = append(spec.Granted, grant.Path)
		}
	}
	return append(problems, more...).Err()
}

// Close returns when the supervisor has stopped, and withdrawn any question. A call that still waits fails.
func (s *Supervisor) Close() {
	s.cancel()
	_ = unix.Shutdown(int(s.stage), unix.SHUT_RDWR)
	s.background.Wait()
	for _, t := range s.trees {
		_ = unix.Close(t.dir)
	}
	_, _ = unix.Close(int(s.stage)), unix.Close(s.answered)
}

// protectsLinks reports whether a rule depends on a link that the command could
// remove. No mount can cover a link, so removals then need supervising.
func protectsLinks(r *policy.Resolved) bool {
	return slices.ContainsFunc(r.Rules, func(rule *policy.Rule) bool { return rule.File == host.Link && rule.Effect != policy.EffectExcept })
}
