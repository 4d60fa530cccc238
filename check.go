package cordonc

import (
	"context"
	"errors"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/memo"
	"github.com/cordonc/cordonc/internal/base/parallel"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
)

// Check returns all that is wrong with a policy, from syntax errors to lint findings,
// on each platform and for each program that it has a block for. No path has to
// exist, and no variable has to be set. It fails only if it cannot judge the policy.
func Check(ctx context.Context, source Source) (diag.List, error) {
	c, err := newChecker()
	if err != nil {
		return nil, err
	}
	v := c.check(ctx, source)
	return v.findings, v.err
}

// Report is what [CheckFiles] finds.
type Report struct {
	// Findings is sorted, and has a finding in a shared module once.
	Findings diag.List
	// Failures says why some files could not be judged, each cause once.
	Failures []error
	// Summaries describes the rules that ran, by name.
	Summaries map[string]string

	verdicts []verdict
}

// CheckFiles checks each of source.Files on its own, with the rest of source, on every processor.
func CheckFiles(ctx context.Context, source Source) Report {
	c, err := newChecker()
	if err != nil {
		return Report{Failures: []error{err}}
	}
	report := Report{Summaries: map[string]string{}, verdicts: make([]verdict, len(source.Files))}
	parallel.Each("linting", len(source.Files), func(i int) {
		one := source
		one.Files = source.Files[i : i+1]
		report.verdicts[i] = c.check(ctx, one)
		report.verdicts[i].name = source.Files[i]
	})

	failed, described := map[string]bool{}, map[*lint.Linter]bool{nil: true}
	for _, v := range report.verdicts {
		report.Findings.Add(v.findings...)
		if v.err != nil && !failed[v.err.Error()] {
			failed[v.err.Error()], report.Failures = true, append(report.Failures, &policyfile.FileError{Name: v.name, Err: v.err})
		}
		if !described[v.linter] {
			described[v.linter] = true
			for _, rule := range v.linter.Rules() {
				report.Summaries[rule.Name] = rule.Summary
			}
		}
	}
	report.Findings = report.Findings.Sorted()
	return report
}

// verdict is the outcome of checking one policy.
type verdict struct {
	name     string
	findings diag.List
	err      error
	// files are those that were read, the policy first.
	files  []*diag.File
	linter *lint.Linter
}

// checker holds what the policies of one run share.
type checker struct {
	local     host.Host
	baselines memo.Map[bool, policy.Policy]
	linters   linters
}

func newChecker() (*checker, error) {
	local, err := host.Local()
	local.Files = &cachedFS{FS: local.Files}
	return &checker{local: local}, err
}

// cachedFS asks the disk about each path once.
type cachedFS struct {
	host.FS
	kinds memo.Map[string, host.Kind]
	links memo.Map[string, string]
}

func (s *cachedFS) Kind(path string) (host.Kind, error) {
	return s.kinds.Get(path, func() (host.Kind, error) { return s.FS.Kind(path) })
}

func (s *cachedFS) ReadLink(path string) (string, error) {
	return s.links.Get(path, func() (string, error) { return s.FS.ReadLink(path) })
}

func (c *checker) check(ctx context.Context, source Source) (v verdict) {
	h, err := judgedOn(c.local, source)
	if err != nil {
		return verdict{err: err}
	}
	loader := lang.NewLoader(lang.Options{Host: h, Vars: source.Vars, ReadFile: source.ReadFile, AllowUnsetVars: true})
	loaded, err := load(source, loader)
	v.files = loader.Files()
	if problems, refused := errors.AsType[diag.List](err); refused {
		// A variable that is not set may be all that is wrong, and setting it would be no cure.
		for _, copied := range loader.EnvCopies() {
			if slices.ContainsFunc(problems, func(d diag.Diagnostic) bool { return d.At == copied.Read }) {
				v.findings.Add(envInOutput(copied))
			}
		}
		v.findings = append(v.findings, problems...).Sorted()
		return v
	} else if err != nil {
		return verdict{err: err}
	}
	if v.linter, v.err = c.linters.of(source, c.local.Files); v.err != nil {
		v.err = loaded.withholdDenied(v.err)
		return v
	}

	loaded.baseline = func(network bool) (policy.Policy, error) {
		return c.baselines.Get(network, func() (policy.Policy, error) { return loader.Baseline(network) })
	}
	v.findings = slices.Clone(loaded.Warnings)
	if problems, refused := errors.AsType[diag.List](loaded.checkPrograms()); refused {
		v.findings.Add(problems...)
		return v
	}
	launches := loaded.launches()
	budget, overBudget := launchBudget{}, false
	resolve := func(l launch) *policy.Resolved {
		resolved, problems := l.resolveStatic()
		if refusal := budget.spend(resolved, l.Policy.Branches); refusal != nil {
			problems, overBudget = refusal, true
		}
		if v.findings.Add(problems...); problems.Reaches(diag.Error) {
			return nil
		}
		return resolved
	}
	subject := loaded.subject(resolve(launches[0]))
	subject.Others = func(yield func(*policy.Resolved) bool) {
		for _, other := range launches[1:] {
			// The nil that stands for an unresolved launch also stands for those after the limit.
			if !yield(resolve(other)) || overBudget {
				return
			}
		}
	}
	if subject.Partial = loader.Incomplete(); !subject.Partial {
		subject.Unused = append(subject.Unused, unusedGaps(launches)...)
	}
	findings, err := v.linter.Check(ctx, subject)
	// Until here the findings are those of resolving, and what does not resolve cannot be compared.
	if err == nil && !v.findings.Reaches(diag.Error) {
		var excess diag.List
		excess, err = loaded.overCeiling(v.linter.Ceilings, nil)
		findings.Add(excess...)
	}
	v.findings, v.err = append(v.findings, findings...).Sorted(), err
	return v
}
