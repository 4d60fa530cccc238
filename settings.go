package cordonc

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/memo"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
)

// configNames returns the files of settings that apply, the nearest first.
func (s Source) configNames(disk host.FS) ([]string, error) {
	if s.Config != "" {
		return []string{s.Config}, nil
	} else if len(s.Files) == 0 {
		return nil, nil
	}
	names, err := lint.FindConfigs(disk, filepath.Dir(s.Files[0]))
	if err != nil && !host.IsMissing(err) {
		return nil, fmt.Errorf("cannot look for %s: %w", lint.ConfigName, err)
	}
	return names, nil
}

// Settings returns the configuration that applies to the source.
func (s Source) Settings() (lint.Config, error) {
	names, err := s.configNames(host.Disk())
	if err != nil {
		return lint.Config{}, err
	}
	config, err := lint.ReadConfig(names...)
	config.AddRuleDirs(s.RuleDirs...)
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

// linters compiles each project's rules once. A nil one keeps nothing.
type linters struct {
	bySettings memo.Map[string, *lint.Linter]
}

func (l *linters) of(source Source, disk host.FS) (*lint.Linter, error) {
	if l == nil {
		return source.Linter()
	}
	names, err := source.configNames(disk)
	if err != nil {
		return nil, err
	}
	return l.bySettings.Get(fmt.Sprintf("%q", [][]string{names, source.RuleDirs}), source.Linter)
}

// subject returns one resolution of the policy as lint takes it.
func (l *Loaded) subject(resolved *policy.Resolved) lint.Subject {
	subject := lint.Subject{Resolved: resolved, CopiedEnv: l.envCopies(), Partial: len(l.loader.Conditions()) > 0}
	for _, file := range l.loader.Files() {
		if slices.Contains(l.source.Files, file.Name) {
			subject.Files = append(subject.Files, file)
		}
	}
	for _, d := range l.loader.Declarations() {
		if !d.Used {
			unused := lint.Declaration{Kind: lint.Variable, Name: diag.Name{Text: d.Name, At: d.At}}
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
	linter, err := l.linters.of(l.source, host.Disk())
	if err != nil {
		return nil, l.withholdDenied(err)
	}
	excess, err := l.overCeiling(linter.Ceilings, []policy.Condition{{Platform: l.Host.OS, Program: resolved.Program}})
	if err != nil {
		return nil, err
	}
	findings, err := linter.Check(ctx, l.subject(resolved))
	// A run writes no file, and a build has a check of its own.
	findings = slices.DeleteFunc(findings, func(d diag.Diagnostic) bool { return d.Code == lint.EnvInOutput })
	for i, finding := range findings {
		if finding.Level == diag.Error && !linter.Requires(finding.Code) {
			findings[i].Hint = strings.TrimPrefix(finding.Hint+"; if it is meant, "+l.suppressionHint(finding), "; ")
		}
	}
	return append(findings, excess...), err
}

// suppressionHint says how to get past a finding that stops a build or a run.
func (l *Loaded) suppressionHint(finding diag.Diagnostic) string {
	if slices.Contains(l.loader.Files(), finding.At.File) && policyfile.HCL.Reads(finding.At.Filename()) {
		return fmt.Sprintf(`write "# cordonc:ignore %s REASON" above the line`, finding.Code)
	}
	return fmt.Sprintf(`pass --config a file that says levels = { %s = "warning" }`, finding.Code)
}

// LintInput returns, as JSON, what the policy's rules see of one resolution of it.
func (l *Loaded) LintInput(resolved *policy.Resolved) ([]byte, error) {
	linter, err := l.source.Linter()
	if err != nil {
		return nil, err
	}
	return linter.Input(l.subject(resolved))
}
