// Package guard runs untrusted scripts in a worker inside a policy's sandbox.
//
// The sandbox is the boundary. A [Language] adds finer rules inside it, and this
// package keeps what a worker that has been taken over must not be able to bypass:
// the clock, the count of output, and the rates. A worker that dies or is killed
// is replaced at the next request, and its sessions and cached scripts are lost.
//
// Scripts that share a Guard share a process. They cannot name each other's code
// or data, but only separate Guards put the kernel between them.
package guard

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// Language is the part of a guard that runs outside the sandbox.
type Language interface {
	Name() policy.Language
	// Complete adds what the code block implies to a policy whose branches have been chosen. Lint checks the result.
	Complete(p policy.Policy) policy.Policy
	// Launch says how to start a worker.
	Launch(r *policy.Resolved) (Launch, error)
}

// Launch is how a worker is started and spoken to.
type Launch struct {
	Command []string
	// Grants show the worker its own program.
	Grants []policy.Grant
	// Env is added to the policy's environment, whose unset_env still applies.
	Env []policy.EnvVar
	// Setup has the fields of the first frame.
	Setup []string
	// Places are those that a refusal of the setup can name, by their index.
	Places []diag.Range
	// Arguments turns a JSON array into what the worker reads. Nil leaves it as it is.
	Arguments func(json.RawMessage) (string, error)
	// Serve answers what the worker asks on a script's behalf, or leaves that to the write helper. It may be nil.
	Serve func(ctx context.Context, script Script, service, argument string) (answer string, delegate bool)
	// ReadOnly makes every grant read-only for the worker.
	ReadOnly bool
	// WriteHelper starts the command a second time, in a sandbox with the grants as written. It gets no script.
	WriteHelper bool
}

// Options are the choices of [Open].
type Options struct {
	Backend    run.Backend
	AcceptGaps []string
	// Warn is called with each problem that stops nothing. It may be nil.
	Warn func(diag.Diagnostic)
	// Protect names files, such as the script, to keep read-only in the sandbox.
	Protect []string
}

// The limits of one request, unless the policy sets them.
const (
	defaultWallTime                = 30 * time.Second
	defaultOutputSize policy.Bytes = 16 << 20
)

// defaultMemory is the limit of a worker, unless the policy sets another.
const defaultMemory policy.Bytes = 1 << 30

// Request is one evaluation.
type Request struct {
	Script Script
	// Call names a function of the script. The script is then evaluated only the first time.
	Call string
	// Args is a JSON array. Nil is the empty one.
	Args json.RawMessage
	// AtomKeys gives Elixir the keys of the objects in Args as atoms. JavaScript has only one kind of key.
	AtomKeys bool
	// Session names a set of bindings that lasts from one request to the next.
	Session string
	// Discard is true if the result is not wanted.
	Discard bool
	// Strict makes it an error if JSON.stringify refuses the script's own value, as it always is for a call's. Otherwise that is null.
	Strict bool
	// Stdout and Stderr get what the script prints. Nil drops it.
	Stdout, Stderr io.Writer
}

// Guard evaluates scripts, one at a time. It is safe for concurrent use.
type Guard struct {
	loaded   cordonc.Loaded
	language Language
	options  Options
	// resolved is the policy as lint checked it.
	resolved *policy.Resolved
	launch   Launch
	limits   policy.Limits
	// approve waits for lint.
	approve func() error

	mu     sync.Mutex
	worker *worker
	starts int
}

// Open lints a policy that was loaded for this machine, and starts a worker under it.
func Open(ctx context.Context, loaded *cordonc.Loaded, language Language, options Options) (*Guard, error) {
	name := language.Name()
	selected := loaded.Policy.Select(policy.Condition{Platform: loaded.Host.OS, Program: string(name)})
	if !selected.Code.Block(name).Set {
		return nil, diag.List{diag.Errorf(diag.Range{}, "the policy does not allow %s code", name).WithHint("add a block: code %q {}", name)}
	}
	g := &Guard{loaded: *loaded, language: language, options: options, limits: selected.Limits}
	g.loaded.Policy = language.Complete(selected)
	g.limits.WallTime.Value = cmp.Or(g.limits.WallTime.Value, defaultWallTime)
	g.limits.OutputSize.Value = cmp.Or(g.limits.OutputSize.Value, defaultOutputSize)

	written := g.loaded // Lint is at work on this while the guard adds to its own copy.
	pending, err := written.Begin(ctx, []string{string(name)})
	if err != nil {
		return nil, err
	}
	g.resolved = pending.Resolved
	g.approve = sync.OnceValue(func() error {
		_, warnings, err := pending.Wait()
		for _, warning := range warnings {
			g.warn(warning)
		}
		return err
	})
	// What lint says comes first, even if the start failed before it asked.
	if g.launch, err = language.Launch(pending.Resolved); err != nil {
		return nil, cmp.Or(g.approve(), err)
	}
	own := policy.Policy{Grants: g.launch.Grants, Env: g.launch.Env}
	for _, file := range options.Protect {
		own.Sources = append(own.Sources, policy.Path{Text: file, At: diag.Label("command line", file)})
	}
	g.loaded.Policy = policy.Combine(g.loaded.Policy, own)
	if err := g.start(); err != nil {
		return nil, cmp.Or(g.approve(), err)
	}
	return g, nil
}

func (g *Guard) warn(d diag.Diagnostic) {
	// A replacement would only repeat what the first worker's sandbox had to say.
	if g.options.Warn != nil && g.starts <= 1 {
		g.options.Warn(d)
	}
}

// Result is the outcome of a request that a worker was given.
type Result struct {
	// Value is JSON, unless there is a Failure.
	Value   json.RawMessage
	Failure *Failure
	// Replaced is true if the worker is gone, and every session with it.
	Replaced bool
}

// ArgsError says that a request's Args cannot be given to a script.
type ArgsError struct{ error }

// Eval serves a request. The error is an [ArgsError], or says why a worker cannot be started.
func (g *Guard) Eval(request Request) (Result, error) {
	arguments, err := g.arguments(request.Args)
	if err != nil {
		return Result{}, ArgsError{err}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.worker == nil {
		if err := g.start(); err != nil {
			return Result{}, err
		}
	}
	result := g.worker.eval(request, arguments)
	if result.Replaced = g.worker.spent; result.Replaced {
		g.stop()
	}
	return result, nil
}

// CheckArgs says whether text can be a request's Args.
func CheckArgs(args json.RawMessage) error {
	first := slices.IndexFunc(args, func(b byte) bool { return b > ' ' })
	if !json.Valid(args) || args[first] != '[' {
		return fmt.Errorf("the arguments must be a JSON array, such as %s", `[1, "two"]`)
	}
	return nil
}

func (g *Guard) arguments(args json.RawMessage) (string, error) {
	if args == nil {
		args = json.RawMessage("[]")
	} else if err := CheckArgs(args); err != nil {
		return "", err
	}
	if g.launch.Arguments == nil {
		return string(args), nil
	}
	return g.launch.Arguments(args)
}

// Close ends the worker, once any request in hand is done.
func (g *Guard) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stop()
}

func (g *Guard) stop() {
	if g.worker != nil {
		g.worker.close()
		g.worker = nil
	}
}
