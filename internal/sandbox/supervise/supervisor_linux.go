package supervise

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/sandbox/ask"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/sandbox/proxy"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// Config says what a [Supervisor] is to do.
type Config struct {
	// Policy is as the sandbox is mounted: the result of [policy.Resolved.Supervised].
	Policy *policy.Resolved
	// Judges says which calls are judged. Asking about files implies [Opens].
	Judges Scope
	// Sockets says which uses of sockets are judged.
	Sockets Sockets
	// Gateway, if set, is given the TCP connections that would leave the sandbox. It must be open when the command starts.
	Gateway *proxy.Gateway
	// Host is set if the sandbox has no namespaces. Judges must then be at least [ScopeOnHost].
	Host *Host
	// Answers is needed if the policy asks about files.
	Answers *ask.Memory
	// Observe, if set, is told of each attempt before it is made. It must be safe for concurrent use.
	Observe func(Attempt)
	// Warn is told why a change by git was refused. It must be safe for concurrent use.
	Warn func(diag.Diagnostic)
	// WarnOfRemote is told, at the end, of each remote that the command has added. Unlike Warn, it must leave none out.
	WarnOfRemote func(diag.Diagnostic)
	// Failed is called if the supervisor cannot go on. It has to end the run.
	Failed func(error)
}

// Supervisor serves the calls of one sandbox.
type Supervisor struct {
	Config
	// Filter is the policy's syscall filter, less what the supervisor has taken over.
	Filter systable.Table

	// notifyRules send calls to the supervisor, and refuse those that would get round it.
	notifyRules []sysrule.Rule

	asks     bool
	landlock inner.Landlock
	// forms and refusals are by the numbers of the calls.
	forms    map[uint32]*form
	refusals map[uint32]systable.Entry
	// unguarded are the directories in which Landlock lets the command write by itself.
	unguarded []string
	// covered has the names in the sandbox under which a file of the host may be a mount point.
	covered map[string][]string
	// processCalls and streams are set only with a Host.
	processCalls map[uint32]processCall
	streams      []stream
	// caseless is Policy for directories that do not tell upper case from lower.
	caseless func() *policy.Resolved

	stage  *inner.StageClient
	ctx    context.Context
	cancel func()
	// connected is closed when listener and sandboxRoot are set, or never will be.
	connected chan struct{}
	listener  listener
	// sandboxRoot is the root that the command started with, and chrooted is true once a process has tried to take another.
	sandboxRoot int
	chrooted    atomic.Bool
	// stagePID is the stage's pid in the sandbox, and so also the command's first session.
	stagePID int

	socketState
	git gitState

	pool pool
	// names is held to make or remove a name, and exclusively to move one.
	names sync.RWMutex
	// asking is held while a question is open.
	asking sync.Mutex
}

// Start adds to the spec what the inner stage needs, except [Supervisor.NotifyFilter], and waits for
// the sandbox to call. The file is the stage's [inner.SupervisorFD].
func Start(config Config, spec *inner.Spec) (*Supervisor, *os.File, error) {
	s := &Supervisor{
		Config: config, Filter: config.Policy.Syscalls, asks: len(config.Policy.AskRoots) > 0, landlock: inner.KernelLandlock(),
		forms: map[uint32]*form{}, refusals: map[uint32]systable.Entry{}, caseless: sync.OnceValue(config.Policy.IgnoringCase),
		connected: make(chan struct{}), listener: -1, covered: coveredFiles(config.Policy),
	}
	if s.asks {
		s.Judges = Opens
	}
	s.configureStage(spec)
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot start the supervisor: %w", err)
	}
	s.stage = inner.NewStageClient(ends[0])
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.pool.init()
	go s.connect()
	return s, os.NewFile(uintptr(ends[1]), "supervisor socket"), nil
}

// connect gets the first worker ready while the sandbox starts, and waits for the listener.
func (s *Supervisor) connect() {
	defer close(s.connected)
	s.recruit()
	if s.Judges > Nothing {
		s.caseless()
	}
	fd, root, stage, err := s.stage.Listener()
	switch {
	case err == nil:
		s.listener, s.sandboxRoot, s.stagePID = listener(fd), root, stage
		s.listener.wakeInPlace()
		s.pool.running.Go(s.watchWorkers)
	case !errors.Is(err, io.EOF): // after which the runner says why the sandbox did not start
		s.fail(err)
	}
}

func (s *Supervisor) fail(err error) {
	if s.ctx.Err() == nil {
		s.Failed(fmt.Errorf("the supervisor failed: %w", err))
	}
}

// Close returns when the supervisor has stopped, and withdrawn any question. A call that still waits fails.
func (s *Supervisor) Close() {
	s.cancel()
	s.stage.Shutdown()
	<-s.connected
	if s.listener >= 0 {
		s.listener.replaceWith(s.sandboxRoot)
	}
	// A worker that a file system never lets go must not find other files under these numbers.
	if !s.pool.stop() {
		return
	}
	s.stage.Close()
	s.tellOfNewRemotes()
	s.git.close()
	s.own.close()
	s.kept.close()
	if s.listener >= 0 {
		_, _ = unix.Close(int(s.listener)), unix.Close(s.sandboxRoot)
	}
}
