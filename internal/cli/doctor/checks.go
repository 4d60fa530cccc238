package doctor

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

type backendChecker struct {
	ctx context.Context
	*canaries
	backend run.Backend
}

// checks tries the backend. One that run relies on fails where another is merely unavailable.
func (b backendChecker) checks(reliedOn bool) []Check {
	essential := func(check Check) Check {
		if check.Status == Unavailable && reliedOn {
			check.Status = Failed
		}
		return check
	}
	// The supervisor has checks of its own, and these must work without one.
	inside, err := b.output(b.policy.Deny(b.path(deniedFile)).WithAcceptGaps(string(gapname.LateMatch)), b.probe()...)
	if err != nil {
		check := fromError("starts a sandbox", err)
		check.Status = Unavailable
		return []Check{essential(check)}
	}
	checks := []Check{{Name: "starts a sandbox", Status: OK}}
	for _, a := range attempts() {
		checks = append(checks, a.judge(b.outside, inside))
	}
	// Few real policies run without these: the one that init writes needs both.
	checks = append(checks, essential(b.supervisedWrites()), essential(b.supervisedReads()), b.proxy())
	if runtime.GOOS == "linux" {
		checks = append(checks, b.abstractSockets())
	}
	return append(checks,
		b.limit("limits memory", run.Memory, policy.Limits{Memory: policy.Limit[policy.Bytes]{Value: ballast / 2}}, b.binary, fillMemory),
		b.limit("limits processes", run.Processes, policy.Limits{Processes: policy.Limit[policy.Count]{Value: 1}}, "/bin/sh", "-c", ": & wait"))
}

// supervisedWrites tries the supervisor as it works for a policy with only write protections.
func (b backendChecker) supervisedWrites() Check {
	made := b.path(writableFile) + "-" + string(b.backend)
	return b.restriction("keeps a denied name from being made", b.policy, b.policy.WithDenyWrite(made), b.binary, makeFile, made+"-allowed", made)
}

// supervisedReads tries the supervisor as it works for a policy with a deny.
func (b backendChecker) supervisedReads() Check {
	return b.restriction("hides a denied file that appears later", b.policy, b.policy.Deny(b.path(lateFile)), b.binary, readLater, b.path(readableFile), b.path(lateFile))
}

func (b backendChecker) proxy() Check {
	allowed, other := b.tcp.Addr().String(), b.otherTCP.Addr().String()
	closed := b.policy.WithAllowHosts(allowed)
	return b.restriction("lets only allowed hosts through the proxy", closed.WithAllowHosts(other), closed, b.binary, fetchFrom, allowed, other)
}

func (b backendChecker) abstractSockets() Check {
	shared := b.policy.WithAllowNetwork(true)
	open := shared.WithAcceptGaps(gapname.Acceptance{Enforcer: gapname.Run, Gap: enforce.AbstractSockets.Name}.String())
	return b.restriction("closes the host's abstract sockets", open, shared, b.binary, connectTo, b.abstract.Addr().String())
}

// restriction runs a probe that should be refused under the closed policy, and then succeed under the open one.
func (b backendChecker) restriction(name string, open, closed policy.Policy, probe ...string) Check {
	_, err := b.output(closed, probe...)
	if err == nil {
		return leaked(name)
	}
	if run.Status(err) == statusRefused {
		if _, err = b.output(open, probe...); err == nil {
			return Check{Name: name, Status: OK}
		}
	}
	if status := run.Status(err); status == statusRefused || status == statusTooStrict {
		return tooStrict(name)
	}
	return fromError(name, err)
}

// limit runs a command that should succeed without the limits, and fail because of them.
func (b backendChecker) limit(name string, want run.Limit, limits policy.Limits, command ...string) Check {
	_, err := b.output(b.policy.WithLimits(limits), command...)
	if err == nil {
		return Check{Name: name, Status: Failed, Cause: "the command went over the limit unhindered", Remedy: reportBug}
	}
	if exit, ok := errors.AsType[*run.ExitError](err); ok && exit.Limit == want {
		if _, err = b.output(b.policy, command...); err == nil {
			return Check{Name: name, Status: OK}
		}
	}
	return fromError(name, err)
}

// output runs a command. Once that has started, lateFile appears and then the command's input ends.
func (b backendChecker) output(p policy.Policy, command ...string) (string, error) {
	resolved, err := resolve(p, b.host)
	if err != nil {
		return "", err
	}
	var output strings.Builder
	input, endOfInput := io.Pipe()
	defer endOfInput.Close()
	cmd := run.CommandContext(b.ctx, resolved, command[0], command[1:]...)
	cmd.Backend, cmd.Stdin, cmd.Stdout = b.backend, input, &output
	if err := cmd.Start(); err != nil {
		return "", err
	}
	defer os.Remove(b.path(lateFile))
	planted := os.WriteFile(b.path(lateFile), []byte(canaryText), 0o600)
	err = cmp.Or(planted, endOfInput.Close(), cmd.Wait())
	return output.String(), err
}

func leaked(name string) Check {
	return Check{Name: name, Status: Failed, Cause: "the probe reached the canary from inside the sandbox", Remedy: reportBug}
}

func tooStrict(name string) Check {
	return Check{Name: name, Status: Failed, Cause: "the sandbox refuses what the policy allows", Remedy: reportBug}
}

func fromError(name string, err error) Check {
	check := Check{Name: name, Status: Failed, Cause: err.Error()}
	if reasons := run.Explain(err); len(reasons) > 0 {
		check.Cause, check.Detail, check.Remedy = reasons[0].Message, reasons[0].Detail, reasons[0].Hint
		if reasons[0].Gap {
			check.Status = Unavailable
		}
	}
	return check
}
