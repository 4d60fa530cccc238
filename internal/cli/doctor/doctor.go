// Package doctor finds out, by trying, what the backends enforce on this machine.
//
// Each check has a canary, which is a dummy file, variable or socket that the
// doctor makes itself, and a control: a check passes only if a probe reaches the
// canary without the restriction and fails to with it. A pass shows that the
// mechanism works here, and says nothing about any particular policy.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// Status is the outcome of a check.
type Status string

// The outcomes.
const (
	OK Status = "ok"
	// Unavailable means that cordonc refuses a policy or backend that needs this.
	Unavailable Status = "unavailable"
	Failed      Status = "failed"
)

// Check is one thing that was tried.
type Check struct {
	Backend run.Backend `json:"backend"`
	Name    string      `json:"name"`
	Status  Status      `json:"status"`
	Cause   string      `json:"cause,omitempty"`
	// Detail is the backend's own message, or what is at stake.
	Detail string `json:"detail,omitempty"`
	Remedy string `json:"remedy,omitempty"`
}

// Report is the result of [Examine].
type Report struct {
	// Healthy is true if no check failed.
	Healthy bool    `json:"healthy"`
	Checks  []Check `json:"checks"`
}

// Examine tries each backend of this system. It fails only if it cannot set up its canaries.
func Examine(ctx context.Context) (Report, error) {
	c, err := newCanaries()
	if err != nil {
		return Report{}, fmt.Errorf("cannot set up the checks: %w", err)
	}
	defer c.remove()

	backends := run.Backends(c.host.OS)
	report := Report{Healthy: len(backends) > 0}
	for i, backend := range backends {
		for _, check := range (backendChecker{ctx, c, backend}).checks(i == 0) {
			check.Backend = backend
			report.Checks = append(report.Checks, check)
			report.Healthy = report.Healthy && check.Status != Failed
		}
	}
	return report, nil
}

type backendChecker struct {
	ctx context.Context
	*canaries
	backend run.Backend
}

func (b backendChecker) checks(isDefault bool) []Check {
	inside, err := b.output(b.policy, b.probe()...)
	if err != nil {
		check := fromError("starts a sandbox", err)
		if check.Status = Failed; !isDefault {
			check.Status = Unavailable
		}
		return []Check{check}
	}
	checks := []Check{{Name: "starts a sandbox", Status: OK}}
	for _, a := range attempts() {
		checks = append(checks, a.judge(b.outside, inside))
	}
	if runtime.GOOS == "linux" {
		checks = append(checks, b.supervision(), b.abstractSockets())
	}
	return append(checks,
		b.limit("limits memory", run.Memory, policy.Limits{Memory: policy.Limit[policy.Bytes]{Value: ballast / 2}}, b.binary, fillMemory),
		b.limit("limits processes", run.Processes, policy.Limits{Processes: policy.Limit[policy.Count]{Value: 1}}, "/bin/sh", "-c", ": & wait"))
}

// supervision tries to make a name that only the supervisor can keep the command from making.
func (b backendChecker) supervision() Check {
	made := b.path(writableFile) + "-" + string(b.backend)
	return b.restriction("keeps a denied name from being made", b.policy, b.policy.Deny(made), b.binary, makeFile, made)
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
		return Check{Name: name, Status: Failed, Cause: "the probe reached the canary from inside the sandbox", Remedy: reportBug}
	}
	if exit, ok := errors.AsType[*run.ExitError](err); ok && exit.Status == statusRefused {
		if _, err = b.output(open, probe...); err == nil {
			return Check{Name: name, Status: OK}
		}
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

func (b backendChecker) output(p policy.Policy, command ...string) (string, error) {
	// The doctor's policies are its own, and a user's lint rules do not apply to them.
	loaded, err := cordonc.Load(cordonc.Source{Policies: []policy.Policy{p}}, b.host)
	if err != nil {
		return "", err
	}
	// Its remedies are for the policy that the user will write.
	loaded.Form = gapname.GivenInHCL
	resolved, problems := loaded.Resolve(command, policy.SearchShallow)
	if err := problems.Err(); err != nil {
		return "", err
	}
	cmd := run.CommandContext(b.ctx, resolved, command[0], command[1:]...)
	cmd.Backend = b.backend
	output, err := cmd.Output()
	return string(output), err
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

// Text returns the report for people.
func (r Report) Text() string {
	var out strings.Builder
	for i, check := range r.Checks {
		if i == 0 || check.Backend != r.Checks[i-1].Backend {
			fmt.Fprintln(&out, check.Backend)
		}
		fmt.Fprintf(&out, "  %-12s %s\n", check.Status, check.Name)
		for _, line := range [][2]string{{"cause", check.Cause}, {"note", check.Detail}, {"remedy", check.Remedy}} {
			if line[1] != "" {
				fmt.Fprintf(&out, "  %-12s %s: %s\n", "", line[0], escape.Printable(line[1]))
			}
		}
	}
	return out.String()
}
