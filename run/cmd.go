// Package run starts a command in the sandbox that a policy describes, in the
// manner of os/exec. It refuses to start if anything in the policy would go
// unenforced and has not been accepted as a gap, and no process, mount, cgroup
// or temporary file outlives a run, even if the calling program is killed.
//
// There is nothing to set up. The sandbox's first process is the calling
// program's own binary, which this package takes over before main starts. If
// that binary is linked dynamically, the policy has to grant its libraries, as
// the baseline does.
//
// The package does not lint: check a policy before running it. On macOS it
// relies on sandbox-exec, has never been run there, and cannot end a process
// that has left the command's process group. Elsewhere than on Linux and macOS,
// [Cmd.Start] returns an error.
package run

import (
	"bytes"
	"context"
	"errors"
	"io"
	"syscall"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/sandbox/supervise"
	"github.com/cordonc/cordonc/policy"
)

// Cmd is a command to run in a sandbox. It can be run once.
type Cmd struct {
	// Policy must have been resolved against this machine. It gives the
	// command's environment and working directory. Resolve it anew for each run,
	// best with [policy.SearchShallow].
	Policy *policy.Resolved
	// Args is the command and its arguments. A name without a slash is looked
	// up inside the sandbox, in the PATH that the command gets.
	Args []string

	// The streams are as in os/exec: nil is the null device, and a file is
	// handed over, or a stand-in that keeps the command from changing what it
	// holds. In place of a terminal, the command gets one of its own.
	// Wait does not wait for a Stdin that is not a file to be read to its end.
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	Backend Backend
	// AcceptGaps names gaps to leave open, even where the runner could close them, as run:NAME does in a policy.
	AcceptGaps []string
	// MeasureMemory enforces the memory limit where there is no cgroup, by measuring the command's
	// processes and tmpfs files from outside its reach. The command can pass the limit for a moment,
	// and what only the kernel holds for it, as in pipes or unmapped shared memory, is not counted.
	MeasureMemory bool
	// ForwardSignals makes this process stand in for the command while it runs:
	// it passes on the signals that it gets, and is suspended when the command is.
	ForwardSignals bool
	// AsService, with ForwardSignals and on Linux, is for a process that does nothing else in a unit or container. The command
	// gets its sockets from systemd's socket activation, with LISTEN_FDS, LISTEN_PID and LISTEN_FDNAMES. As process 1, it reaps every orphan.
	AsService bool
	// Approve, if set, is called once while the sandbox is being built, so that a slow check
	// can overlap with that. If it fails, nothing is created on the host, the command does
	// not start, and the error is the run's.
	Approve func() error
	// Warn is called with each problem that does not stop the run. It may be nil.
	Warn func(diag.Diagnostic)

	// Keep, if set, lets the user answer an ask block's question with "always". It is called
	// when the run is over, with a policy that holds those answers. Unless KeepsHosts, they are about files.
	Keep       func(answers policy.Policy) error
	KeepsHosts bool
	// Observe, if set, is told of what the command attempts, one call at a time, on Linux.
	// The command waits meanwhile. It gets a proxy unless it has the host's network.
	Observe func(supervise.Attempt)
	// Trusted is for observing a command that needs no confining. It can reach
	// every socket that its grants show, and gets a proxy even on the host's network.
	Trusted bool

	ctx     context.Context
	session *session
	// checkOnly is true during [Cmd.Check].
	checkOnly bool
}

// Command returns a command to run under the policy.
func Command(r *policy.Resolved, name string, args ...string) *Cmd {
	return &Cmd{Policy: r, Args: append([]string{name}, args...)}
}

// CommandContext is like [Command], and kills the whole sandbox when ctx is
// done. The run's error is then the context's cause.
func CommandContext(ctx context.Context, r *policy.Resolved, name string, args ...string) *Cmd {
	c := Command(r, name, args...)
	c.ctx = ctx
	return c
}

// Start builds the sandbox and returns once the command is running in it.
// [Cmd.Wait] must follow, unless there is an error.
//
// The error is a [diag.List] if the policy cannot be enforced here, an
// [*ExecError] if the command cannot be executed, and a [*SetupError] if the
// backend fails.
func (c *Cmd) Start() (err error) {
	if c.ctx == nil {
		c.ctx = context.Background()
	}
	switch {
	case c.session != nil:
		return errors.New("run: already started")
	case c.Policy == nil || len(c.Args) == 0:
		return errors.New("run: a Cmd needs a policy and a command")
	case c.ctx.Err() != nil:
		return context.Cause(c.ctx)
	}
	c.session, err = start(c)
	return err
}

// Wait returns when the command has ended and every other process of the
// sandbox has been killed. A failure of the command is an [*ExitError].
func (c *Cmd) Wait() error {
	if c.session == nil {
		return errNotStarted
	}
	return c.session.wait()
}

// Signal sends a signal to the running command.
func (c *Cmd) Signal(signal syscall.Signal) error {
	if c.session == nil {
		return errNotStarted
	}
	return c.session.signal(signal)
}

var errNotStarted = errors.New("run: not started")

// Run starts the command and waits for it.
func (c *Cmd) Run() error {
	if err := c.Start(); err != nil {
		return err
	}
	return c.Wait()
}

// Output runs the command and returns its standard output.
func (c *Cmd) Output() ([]byte, error) {
	if c.Stdout != nil {
		return nil, errors.New("run: Stdout already set")
	}
	var output bytes.Buffer
	c.Stdout = &output
	err := c.Run()
	return output.Bytes(), err
}

// CombinedOutput runs the command and returns its standard output and error together.
func (c *Cmd) CombinedOutput() ([]byte, error) {
	if c.Stdout != nil || c.Stderr != nil {
		return nil, errors.New("run: Stdout or Stderr already set")
	}
	var output bytes.Buffer
	c.Stdout, c.Stderr = &output, &output
	err := c.Run()
	return output.Bytes(), err
}

func (c *Cmd) warn(d diag.Diagnostic) {
	if c.Warn != nil {
		c.Warn(d)
	}
}
