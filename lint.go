package cordonc

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/memo"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/config"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
)

// Settings returns the configuration that applies to the source.
func (s Source) Settings() (config.Config, error) {
	if s.common == nil {
		s.common = new(common)
	}
	return s.settings(&config.Reader{Finder: &s.common.finder})
}

func (s Source) settings(reader *config.Reader) (config.Config, error) {
	found, err := reader.Find(s.Config, s.filesOnDisk())
	if err != nil {
		return config.Config{}, err
	}
	settings, err := reader.Read(found)
	settings.RuleDirs, settings.ForeignDirs = slices.Clone(settings.RuleDirs), slices.Clone(settings.ForeignDirs)
	settings.AddRuleDirs(s.RuleDirs...)
	return settings, err
}

// Linter returns the linter that judges the source.
func (s Source) Linter() (*lint.Linter, error) { return newLinter(s.Settings()) }

func newLinter(settings config.Config, err error) (*lint.Linter, error) {
	if err != nil {
		return nil, err
	}
	return lint.New(settings.Options)
}

// linters compiles each project's rules once. A nil one keeps nothing.
type linters struct {
	bySettings memo.Map[string, *lint.Linter]
}

func (l *linters) of(source Source, settings func() (config.Config, error)) (*lint.Linter, error) {
	compile := func() (*lint.Linter, error) { return newLinter(settings()) }
	if l == nil {
		return compile()
	}
	found, err := source.common.finder.Find(source.Config, source.filesOnDisk())
	if err != nil {
		return nil, err
	}
	return l.bySettings.Get(fmt.Sprintf("%q %q", found, source.RuleDirs), compile)
}

func (l *Loaded) linter() (*lint.Linter, error) { return l.linters.of(l.source, l.bounds.settings) }

// subject returns one resolution of the policy as lint takes it.
func (l *Loaded) subject(resolved *policy.Resolved) lint.Subject {
	subject := lint.Subject{Resolved: resolved, Partial: len(l.loader.Conditions()) > 0, Modules: l.loader.Modules()}
	for _, copied := range l.loader.EnvCopies() {
		subject.CopiedEnv = append(subject.CopiedEnv, diag.Name{Text: copied.Name, At: copied.Read})
	}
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
	linter, err := l.linter()
	if err != nil {
		return nil, l.withholdDenied(err)
	}
	excess, err := l.overCeiling(linter.Ceilings, []policy.Condition{{Platform: l.Host.OS, Program: resolved.Program}})
	if err != nil {
		return nil, err
	}
	findings, err := linter.Check(ctx, l.subject(resolved))
	// A run writes no file, and a build has a check of its own.
	findings = slices.DeleteFunc(findings, func(d diag.Diagnostic) bool {
		return d.Code == lint.EnvInOutput || l.source.wrapped && !linter.Requires(d.Code)
	})
	for i, finding := range findings {
		if finding.Level == diag.Error && !linter.Requires(finding.Code) {
			findings[i].Hint = strings.TrimPrefix(finding.Hint+"; if it is meant, "+l.suppressionHint(finding), "; ")
		}
	}
	return append(findings, excess...), err
}

// suppressionHint says how to get past a finding that stops a build or a run.
func (l *Loaded) suppressionHint(finding diag.Diagnostic) string {
	if slices.Contains(l.loader.Files(), finding.At.File) && finding.At.IsFile() && policyfile.HCL.Reads(finding.At.Filename()) {
		return fmt.Sprintf(`write "# cordonc:ignore %s REASON" above the line`, finding.Code)
	}
	return fmt.Sprintf(`pass --config a file that says levels = { %s = "warning" }`, finding.Code)
}

// LintInput returns, as JSON, what the policy's rules see of one resolution of it.
func (l *Loaded) LintInput(resolved *policy.Resolved) ([]byte, error) {
	linter, err := l.linter()
	if err != nil {
		return nil, err
	}
	return linter.Input(l.subject(resolved))
}

// withholdDenied keeps an error about settings from quoting a rule or a ceiling that the policy denies.
func (l *Loaded) withholdDenied(err error) error {
	setup, placed := errors.AsType[*lint.SetupError](err)
	if !placed {
		return err
	}
	resolved, _ := l.Resolve(nil, policy.SearchNothing)
	return &lint.SetupError{Problems: policyfile.Withhold(setup.Problems, func(name string) string {
		rule := resolved.HostCursor(filepath.ToSlash(paths.RealAbs(name))).Protection(false)
		if name == "" || name == l.source.Config || config.IsSearchedFor(name) || rule == nil || rule.Effect != policy.EffectDeny {
			return ""
		}
		return fmt.Sprintf("the settings lead to it, and %s denies it", rule.Entry.At)
	})}
}
