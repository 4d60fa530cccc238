package cordonc

import (
	"context"
	"errors"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
)

// Check returns all that is wrong with a policy, from syntax errors to lint findings.
// It fails only if it cannot judge the policy.
func Check(ctx context.Context, source Source) (diag.List, error) {
	h, err := host.Local()
	if err != nil {
		return nil, err
	}
	loaded, err := Load(source, h)
	if problems, refused := errors.AsType[diag.List](err); refused {
		return problems, nil
	} else if err != nil {
		return nil, err
	}
	resolved, problems := loaded.Resolve(nil, policy.SearchNothing)
	if problems.Reaches(diag.Error) {
		return problems.Sorted(), nil
	}
	findings, err := loaded.lint(ctx, resolved)
	return slices.Concat(loaded.Warnings, problems, findings).Sorted(), err
}

// lint judges one resolution of the policy.
func (l *Loaded) lint(ctx context.Context, resolved *policy.Resolved) (diag.List, error) {
	linter, err := lint.New(lint.Options{})
	if err != nil {
		return nil, err
	}
	return linter.Check(ctx, lint.Subject{Resolved: resolved})
}
