// Package doctor finds out, by trying, what the backends enforce on this machine.
//
// Each check has a canary, which is a dummy file, variable or server that the
// doctor makes itself, and a control: a check passes only if a probe reaches the
// canary without the restriction and fails to with it. A pass shows that the
// mechanism works here. [CheckPolicy] is about a particular policy.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/reexec"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

// Examine tries each backend of this system. It fails only if it cannot set up its canaries.
func Examine(ctx context.Context) (Report, error) {
	c, err := newCanaries()
	if err != nil {
		return Report{}, fmt.Errorf("cannot set up the checks: %w", err)
	}
	defer c.remove()

	// If none starts, the checks say why.
	chosen, _ := tryBackend(ctx, "")
	report := Report{Healthy: chosen != "", Backend: chosen, Gaps: []Gap{}}
	for i, backend := range run.Backends(c.host.OS) {
		checker := backendChecker{ctx, c, backend}
		for _, check := range checker.checks(backend == chosen || chosen == "" && i == 0) {
			check.Backend = backend
			report.Checks = append(report.Checks, check)
			report.Healthy = report.Healthy && check.Status != Failed
		}
		if backend == chosen {
			report.Gaps = checker.gaps()
		}
	}
	return report, nil
}

// CheckPolicy says whether run would start a command under the policy, with the backend
// or else the one that it chooses. The command only selects program blocks, and may be empty.
func CheckPolicy(ctx context.Context, source cordonc.Source, command []string, backend run.Backend) (Verdict, error) {
	resolved, problems, err := cordonc.Prepare(ctx, source, command)
	if refusal, refused := errors.AsType[diag.List](err); refused {
		return Verdict{Problems: refusal}, nil
	} else if err != nil {
		return Verdict{}, err
	}
	if backend, err = tryBackend(ctx, backend); err != nil {
		return Verdict{Problems: append(problems, run.Explain(err)...)}, nil
	}
	problems.Add(dryRun(ctx, resolved, backend)...)
	return Verdict{Runs: problems.Err() == nil, Backend: backend, Problems: problems}, nil
}

// tryBackend runs a probe that does nothing, and returns the backend that run took for it.
func tryBackend(ctx context.Context, backend run.Backend) (run.Backend, error) {
	h, err := host.Local()
	if err != nil {
		return "", err
	}
	binary, err := os.Executable()
	if err != nil {
		return "", err
	}
	resolved, err := resolve(probePolicy(binary), h)
	if err != nil {
		return "", err
	}
	cmd := run.CommandContext(ctx, resolved, binary, doNothing)
	cmd.Backend = backend
	if err := cmd.Run(); err != nil {
		return "", err
	}
	return cmd.UsedBackend(), nil
}

// dryRun returns the errors and warnings with which run would meet a policy.
func dryRun(ctx context.Context, resolved *policy.Resolved, backend run.Backend) (problems diag.List) {
	cmd := run.CommandContext(ctx, resolved, "/bin/sh")
	cmd.Backend, cmd.Warn = backend, func(d diag.Diagnostic) { problems.Add(d) }
	err := cmd.Check()
	// The program is only a placeholder, which the policy may well hide.
	if _, hidden := errors.AsType[*run.ExecError](err); !hidden {
		problems.Add(run.Explain(err)...)
	}
	return problems
}

// probePolicy is the least that the probe needs.
func probePolicy(binary string) policy.Policy {
	return policy.New().ReadOnly(binary).WithEnv(string(reexec.DoctorProbe), "1")
}

// resolve is for the doctor's own policies, to which a user's lint rules do not apply.
func resolve(p policy.Policy, h host.Host) (*policy.Resolved, error) {
	loaded, err := cordonc.Load(cordonc.Source{Policies: []policy.Policy{p}}, h)
	if err != nil {
		return nil, err
	}
	// Its remedies are for the policy that the user will write.
	loaded.Form = gapname.GivenInHCL
	resolved, problems := loaded.Resolve(nil, policy.SearchShallow)
	return resolved, problems.Err()
}
