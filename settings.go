package cordonc

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
)

// configName returns the file of settings that applies, or "".
func (s Source) configName() (string, error) {
	if s.Config != "" || len(s.Files) == 0 {
		return s.Config, nil
	}
	name, err := lint.FindConfig(filepath.Dir(s.Files[0]))
	if err != nil && !host.IsMissing(err) {
		return "", fmt.Errorf("cannot look for %s: %w", lint.ConfigName, err)
	}
	return name, nil
}

// Settings returns the configuration that applies to the source.
func (s Source) Settings() (lint.Config, error) {
	name, err := s.configName()
	if err != nil {
		return lint.Config{}, err
	}
	config, err := lint.ReadConfig(name)
	config.RuleDirs = append(config.RuleDirs, s.RuleDirs...)
	return config, err
}

// Linter returns the linter that judges the source.
func (s Source) Linter() (*lint.Linter, error) {
	config, err := s.Settings()
	if err != nil {
		return nil, err
	}
	return lint.New(config.Options)
}

// subject returns one resolution of the policy as lint takes it.
func (l *Loaded) subject(resolved *policy.Resolved) lint.Subject {
	subject := lint.Subject{Resolved: resolved, Partial: len(l.loader.Conditions()) > 0}
	for _, file := range l.loader.Files() {
		if slices.Contains(l.source.Files, file.Name) {
			subject.Files = append(subject.Files, file)
		}
	}
	for _, d := range l.loader.Declarations() {
		if !d.Used {
			unused := lint.Declaration{Kind: lint.Variable, Name: policy.Name{Text: d.Name, At: d.At}}
			if d.Local {
				unused.Kind = lint.Local
			}
			subject.Unused = append(subject.Unused, unused)
		}
	}
	return subject
}

// lint judges one resolution of the policy.
func (l *Loaded) lint(ctx context.Context, resolved *policy.Resolved) (diag.List, error) {
	linter, err := l.source.Linter()
	if err != nil {
		return nil, err
	}
	excess, err := l.overCeiling(linter.Ceiling, []policy.Condition{{Platform: l.Host.OS, Program: resolved.Program}})
	if err != nil {
		return nil, err
	}
	findings, err := linter.Check(ctx, l.subject(resolved))
	return append(findings, excess...), err
}

// LintInput returns, as JSON, what the policy's rules see of one resolution of it.
func (l *Loaded) LintInput(resolved *policy.Resolved) ([]byte, error) {
	linter, err := l.source.Linter()
	if err != nil {
		return nil, err
	}
	return linter.Input(l.subject(resolved))
}
