package run

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/cordonc/cordonc/diag"
)

// The exit statuses that are not the command's own.
const (
	StatusWallTime   = 124
	StatusFailure    = 125
	StatusCannotExec = 126
	StatusNotFound   = 127
	// statusSignal plus the signal's number is the status of a command that a signal ended.
	statusSignal = 128
)

// Status returns the exit status for the result of a run, as a shell would give it.
func Status(err error) int {
	if err == nil {
		return 0
	}
	if exit, ok := errors.AsType[*ExitError](err); ok {
		return exit.Status
	}
	if exec, ok := errors.AsType[*ExecError](err); ok {
		return exec.Status
	}
	return StatusFailure
}

// Limit is a limit, under its name in a policy.
type Limit string

// The limits that are known to have ended a run. Running out of open_files or
// tmpfs_size is an error that only the command sees.
const (
	WallTime   Limit = "wall_time"
	CPUTime    Limit = "cpu_time"
	Memory     Limit = "memory"
	Processes  Limit = "processes"
	CPUs       Limit = "cpus"
	FileSize   Limit = "file_size"
	OutputSize Limit = "output_size"
)

// ExitError says that the command ran and did not succeed.
type ExitError struct {
	// Status is the command's, or 128 plus Signal, or [StatusWallTime].
	Status int
	// Signal is the signal that ended the command, or zero.
	Signal syscall.Signal
	// Limit is the limit that ended the run, or empty.
	Limit Limit
	// Cause says how the sandbox ended the command. It is nil if the sandbox did not.
	Cause *diag.Diagnostic
}

func (e *ExitError) Error() string {
	switch {
	case e.Cause != nil:
		return e.Cause.Message
	case e.Signal != 0:
		return "signal: " + e.Signal.String()
	}
	return fmt.Sprintf("exit status %d", e.Status)
}

func killedBy(signal syscall.Signal) *ExitError {
	return &ExitError{Status: statusSignal + int(signal), Signal: signal}
}

// ExecError says that the sandbox was sound, but the command could not be executed in it.
type ExecError struct {
	// Status is [StatusNotFound] or [StatusCannotExec].
	Status int
	diag.Diagnostic
}

func (e *ExecError) Error() string { return e.Message }

// SetupError says that the sandbox could not be built on this machine. The command has not run.
type SetupError struct {
	diag.Diagnostic
	// unusable, if set, is why the backend's own program is missing or did not get as far as the inner stage.
	unusable string
}

func (e *SetupError) asUnusable(cause string) *SetupError {
	e.unusable = cause
	return e
}

func (e *SetupError) Error() string { return e.Message }

func setupError(hint, format string, args ...any) *SetupError {
	return &SetupError{Diagnostic: diag.Diagnostic{Level: diag.Error, Message: fmt.Sprintf(format, args...), Hint: hint}}
}

// Explain returns what to tell a user about the result of a run. It is empty if
// the command succeeded or failed of its own accord.
func Explain(err error) diag.List {
	if exit, ok := errors.AsType[*ExitError](err); ok {
		if exit.Cause == nil {
			return nil
		}
		return diag.List{*exit.Cause}
	}
	if exec, ok := errors.AsType[*ExecError](err); ok {
		return diag.List{exec.Diagnostic}
	}
	if setup, ok := errors.AsType[*SetupError](err); ok {
		return diag.List{setup.Diagnostic}
	}
	if list, ok := errors.AsType[diag.List](err); ok || err == nil {
		return list
	}
	return diag.List{diag.Errorf(diag.Range{}, "%v", err)}
}
