//go:build linux || darwin

package run

import (
	"fmt"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/policy"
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

// result returns the result of the run.
func (e *ending) result(s *session, launcherErr error) error {
	last, exceeded := e.last, e.exceeded
	output := strings.TrimSpace(s.launcherOutput.String())
	switch {
	case exceeded == WallTime, exceeded == OutputSize:
		return blameLimit(s.Policy.Limits, killedBy(syscall.SIGKILL), exceeded)
	case exceeded == FileSize:
		return blameLimit(s.Policy.Limits, killedBy(syscall.SIGXFSZ), exceeded)
	case e.abandoned != nil:
		return e.abandoned
	case last.Kind == inner.Ended:
		return e.exitError(s, syscall.WaitStatus(last.Number))
	case last.Kind == inner.NotFound, last.Kind == inner.ExecFailed:
		return s.program.execError(last.Text, syscall.Errno(last.Number))
	case last.Kind == inner.WrongMount:
		return setupError("find what is changing it, and run again", "%s was not mounted as planned: it changed while the sandbox was being built", last.Text)
	case last.Kind == inner.SetupFailed:
		return setupError("", "cannot %s in the sandbox: %v", last.Text, syscall.Errno(last.Number))
	case s.hasStarted():
		return fmt.Errorf("the sandbox was ended from outside while the command ran (%w) %s", launcherErr, output)
	}
	return launchError(output, launcherErr)
}

func (e *ending) exitError(s *session, status syscall.WaitStatus) error {
	exit := &ExitError{Status: status.ExitStatus()}
	if status.Signaled() {
		exit = killedBy(status.Signal())
	}
	// A shell passes on the death of its child as a status, so Signal is not the test.
	limits := s.Policy.Limits
	switch signal := syscall.Signal(exit.Status - statusSignal); {
	case signal == syscall.SIGXCPU && limits.CPUTime.Value > 0:
		return blameLimit(limits, exit, CPUTime)
	case signal == syscall.SIGXFSZ && limits.FileSize.Value > 0:
		return blameLimit(limits, exit, FileSize)
	case exit.Signal == syscall.SIGSYS && len(s.spec.Filter) > 0:
		exit.Cause = new(diag.Errorf(diag.Range{}, "the syscall filter killed the command"))
		return exit
	}
	switch exceeded := e.exceeded; {
	case exceeded == Memory, exceeded == Processes:
		if exit.Status != 0 {
			return blameLimit(limits, exit, exceeded)
		}
		survived := describeLimit(limits, exceeded)
		survived.Level = diag.Warning
		s.warn(survived)
	case exceeded == CPUTime && exit.Signal == syscall.SIGKILL:
		return blameLimit(limits, exit, exceeded)
	}
	if exit.Status == 0 {
		return nil
	}
	return exit
}

// blameLimit names the limit as the cause of the exit.
func blameLimit(l policy.Limits, exit *ExitError, limit Limit) *ExitError {
	exit.Limit, exit.Cause = limit, new(describeLimit(l, limit).WithHint("if the command needs more, raise %s here; of several values the lowest applies", limit))
	if limit == WallTime {
		exit.Status = StatusWallTime
	}
	return exit
}

func describeLimit(l policy.Limits, limit Limit) diag.Diagnostic {
	switch limit {
	case WallTime:
		return diag.Errorf(l.WallTime.At, "the command was ended by its wall_time limit of %v", l.WallTime.Value)
	case CPUTime:
		return diag.Errorf(l.CPUTime.At, "a process was ended by the cpu_time limit of %v", l.CPUTime.Value)
	case Memory:
		return diag.Errorf(l.Memory.At, "a process was ended by the memory limit of %s", humanize.IBytes(uint64(l.Memory.Value)))
	case Processes:
		return diag.Errorf(l.Processes.At, "a new process or thread was refused by the processes limit of %d", l.Processes.Value)
	case FileSize:
		return diag.Errorf(l.FileSize.At, "a process was ended by the file_size limit of %s", humanize.IBytes(uint64(l.FileSize.Value)))
	}
	return diag.Errorf(l.OutputSize.At, "the command was ended by its output_size limit of %s", humanize.IBytes(uint64(l.OutputSize.Value)))
}
