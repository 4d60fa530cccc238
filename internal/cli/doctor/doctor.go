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
		for _, check := range (examination{ctx, c, backend}).checks(i == 0) {
			check.Backend = backend
			report.Checks = append(report.Checks, check)
			report.Healthy = report.Healthy && check.Status != Failed
		}
	}
	return report, nil
}

type examination struct {
	ctx context.Context
	*canaries
	backend run.Backend
}

func (e examination) checks(isDefault bool) []Check {
	inside, err := e.output(e.policy, e.probe()...)
	if err != nil {
		check := fromError("starts a sandbox", err)
		if check.Status = Failed; !isDefault {
			check.Status = Unavailable
		}
		return []Check{check}
	}
	checks := []Check{{Name: "starts a sandbox", Status: OK}}
	for _, a := range attempts() {
		checks = append(checks, a.judge(e.outside, inside))
	}
	if runtime.GOOS == "linux" {
		checks = append(checks, e.supervision(), e.abstractSockets())
	}
	return append(checks,
		e.limit("limits memory", run.Memory, policy.Limits{Memory: policy.Limit[policy.Bytes]{Value: ballast / 2}}, e.binary, fillMemory),
		e.limit("limits processes", run.Processes, policy.Limits{Processes: policy.Limit[policy.Count]{Value: 1}}, "/bin/sh", "-c", ": & wait"))
}

// supervision tries to make a name that only the supervisor can keep the command from making.
func (e examination) supervision() Check {
	made := e.path(writableFile) + "-" + string(e.backend)
	return e.restriction("keeps a denied name from being made", e.policy, e.policy.Deny(made), e.binary, makeFile, made)
}

func (e examination) abstractSockets() Check {
	shared := e.policy.WithAllowNetwork(true)
	open := shared.WithAcceptGaps(gapname.Acceptance{Enforcer: gapname.Run, Gap: enforce.AbstractSockets.Name}.String())
	return e.restriction("closes the host's abstract sockets", open, shared, e.binary, connectTo, e.abstract.Addr().String())
}

// restriction runs a probe that should be refused under the closed policy, and then succeed under the open one.
func (e examination) restriction(name string, open, closed policy.Policy, probe ...string) Check {
	_, err := e.output(closed, probe...)
	if err == nil {
		return Check{Name: name, Status: Failed, Cause: "the probe reached the canary from inside the sandbox", Remedy: reportBug}
	}
	if exit, ok := errors.AsType[*run.ExitError](err); ok && exit.Status == statusRefused {
		if _, err = e.output(open, probe...); err == nil {
			return Check{Name: name, Status: OK}
		}
	}
	return fromError(name, err)
}

// limit runs a command that should succeed without the limits, and fail because of them.
func (e examination) limit(name string, want run.Limit, limits policy.Limits, command ...string) Check {
	_, err := e.output(e.policy.WithLimits(limits), command...)
	if err == nil {
		return Check{Name: name, Status: Failed, Cause: "the command went over the limit unhindered", Remedy: reportBug}
	}
	if exit, ok := errors.AsType[*run.ExitError](err); ok && exit.Limit == want {
		if _, err = e.output(e.policy, command...); err == nil {
			return Check{Name: name, Status: OK}
		}
	}
	return fromError(name, err)
}

func (e examination) output(p policy.Policy, command ...string) (string, error) {
	// The doctor's policies are its own, and a user's lint rules have no say in them.
	loaded, err := cordonc.Load(cordonc.Source{Policies: []policy.Policy{p}}, e.host)
	if err != nil {
		return "", err
	}
	resolved, problems := loaded.Resolve(command, policy.SearchPatterns)
	if err := problems.Err(); err != nil {
		return "", err
	}
	// Its remedies are for the policy that the user will write.
	resolved.Form = gapname.GivenInHCL
	cmd := run.CommandContext(e.ctx, resolved, command[0], command[1:]...)
	cmd.Backend = e.backend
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
