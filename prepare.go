package cordonc

import (
	"context"
	"slices"
	"sync"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// Prepare loads, resolves and lints a policy for running a command on this
// machine. It returns what package run takes, and any warnings.
func Prepare(ctx context.Context, source Source, command []string) (*policy.Resolved, diag.List, error) {
	pending, err := Begin(ctx, source, command)
	if err != nil {
		return nil, nil, err
	}
	return pending.Wait()
}

// Pending is a resolved policy that lint has yet to pass.
type Pending struct {
	Resolved *policy.Resolved

	loaded   *Loaded
	problems diag.List

	linted   sync.WaitGroup
	findings diag.List
	err      error
}

// Begin is [Prepare] that returns while lint is still at work, so that the sandbox
// can be built meanwhile. Call [Pending.Wait] from the Approve of the run's Cmd.
func Begin(ctx context.Context, source Source, command []string) (*Pending, error) {
	h, err := host.Local()
	if err != nil {
		return nil, err
	}
	if source.common == nil {
		source.common = new(common)
	}
	// The baseline is known before the policy is, unless that opens the network.
	go source.common.baseline(h, false) //nolint:errcheck // Resolving asks again, and gets the error.
	loaded, err := loadToEnforce(source, lang.Options{Host: h, WithholdKeys: true})
	if err != nil {
		return nil, err
	}
	pending, err := loaded.Begin(ctx, command)
	if err == nil {
		pending.problems.Add(enforce.UnenforcedCode(pending.Resolved.Policy.Code)...)
	}
	return pending, err
}

// Begin is the rest of [Begin], for a policy that has been loaded for this machine.
func (l *Loaded) Begin(ctx context.Context, command []string) (*Pending, error) {
	return l.begin(ctx, command, policy.SearchShallow)
}

func (l *Loaded) begin(ctx context.Context, command []string, search policy.Search) (*Pending, error) {
	resolved, problems := l.Resolve(command, search)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	p := &Pending{Resolved: resolved, loaded: l, problems: slices.Concat(l.Warnings, problems)}
	p.linted.Go(func() { p.findings, p.err = l.lint(ctx, resolved) })
	return p, nil
}

// Wait returns what [Prepare] does.
func (p *Pending) Wait() (*policy.Resolved, diag.List, error) {
	p.linted.Wait()
	if p.err != nil {
		return nil, nil, p.err
	}
	all := slices.Concat(p.problems, p.findings)
	if err := all.Err(); err != nil {
		return nil, nil, err
	}
	return p.Resolved, all.Sorted(), nil
}
