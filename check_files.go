package cordonc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/atomicfile"
	"github.com/cordonc/cordonc/internal/base/parallel"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/lint"
)

// Report is what [CheckFiles] finds.
type Report struct {
	// Findings is sorted, and has a finding in a shared module once.
	Findings diag.List
	// Failures says why some files could not be judged, each cause once.
	Failures []error
	// Summaries describes the rules that ran, by name.
	Summaries map[string]string

	results []checkResult
}

// CheckFiles checks each of source.Files on its own, with the rest of source, on every processor.
func CheckFiles(ctx context.Context, source Source) Report {
	c, err := newChecker()
	if err != nil {
		return Report{Failures: []error{err}}
	}
	report := Report{Summaries: map[string]string{}, results: make([]checkResult, len(source.Files))}
	parallel.Each("linting", len(source.Files), func(i int) {
		one := source
		one.Files = source.Files[i : i+1]
		report.results[i] = c.check(ctx, one)
		report.results[i].name = source.Files[i]
	})

	failed, described := map[string]bool{}, map[*lint.Linter]bool{nil: true}
	for _, v := range report.results {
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

// All returns the findings, and then the failures as errors, so that a program that reads only
// these cannot take a failure for a clean run. What has no place is put on the policy that it is about.
func (r Report) All() diag.List {
	return r.placed(func(d diag.Diagnostic, policy diag.Range) diag.Diagnostic {
		if d.At.File == nil {
			d.At = policy
		}
		return d
	})
}

// InFiles is [Report.All] with every place in a file of the user's, as code scanning and annotations need.
func (r Report) InFiles() diag.List { return r.placed(inFile) }

// inFile returns d at a place in one of the user's files. What is in a preset or a shared module moves to the
// use block that brings it in, and what is in no file to fallback. The old place becomes a related one.
func inFile(d diag.Diagnostic, fallback diag.Range) diag.Diagnostic {
	if !d.At.IsFile() && d.At.File != nil {
		d.Related = slices.Insert(slices.Clip(d.Related), 0, diag.Related{Message: "it comes from here", At: d.At})
	}
	if d.At = d.At.InOwnFiles(); !d.At.IsFile() {
		d.At = fallback
	}
	return d
}

func (r Report) placed(place func(d diag.Diagnostic, policy diag.Range) diag.Diagnostic) (all diag.List) {
	whole := func(name string) diag.Range { return diag.Range{File: &diag.File{Name: cmp.Or(name, "policy.hcl")}} }
	for _, v := range r.results {
		policy := whole(v.name)
		for _, finding := range v.findings {
			all.Add(place(finding, policy))
		}
	}
	all = all.Sorted()
	for _, failure := range r.Failures {
		policy := whole("")
		if about, named := errors.AsType[*policyfile.FileError](failure); named {
			policy = whole(about.Name)
		}
		problems := diag.List{diag.Errorf(diag.Range{}, "%v", failure)}
		if setup, placed := errors.AsType[*lint.SetupError](failure); placed {
			problems = setup.Problems
		}
		for _, problem := range problems {
			all.Add(place(problem, policy))
		}
	}
	return all
}

// FixFiles is [CheckFiles] after removing from each file what safely can be. It also returns what it removed.
//
// A file that another of them uses is left alone: an entry that does nothing in
// a module may decide something once the module is merged.
func FixFiles(ctx context.Context, source Source) (report Report, fixed diag.List) {
	var failures []error
	// One removal can make way for another, and each round shortens some file.
	for changed := true; changed && failures == nil; {
		report, changed = CheckFiles(ctx, source), false
		modules := map[string]bool{}
		for _, v := range report.results {
			for _, file := range v.files[min(1, len(v.files)):] {
				modules[paths.RealAbs(file.Name)] = true
			}
		}
		for _, v := range report.results {
			if v.err != nil || !slices.ContainsFunc(v.findings, func(d diag.Diagnostic) bool { return d.Removable }) ||
				!policyfile.HCL.Reads(v.files[0].Name) || modules[paths.RealAbs(v.files[0].Name)] {
				continue
			}
			removed, err := fixFile(v.files[0], v.findings)
			if err != nil {
				failures = append(failures, fmt.Errorf("cannot fix %s: %w", v.files[0].Name, err))
			}
			fixed.Add(removed...)
			changed = changed || len(removed) > 0
		}
	}
	if failures != nil {
		report = CheckFiles(ctx, source)
		report.Failures = append(report.Failures, failures...)
	}
	return report, fixed
}

func fixFile(file *diag.File, findings diag.List) (diag.List, error) {
	text, fixed, err := lint.Fix(file, findings)
	if err != nil || len(fixed) == 0 {
		return nil, err
	}
	if err := lang.CheckLink(file); err != nil {
		return nil, err
	}
	saved, err := policyfile.Read(file.Name)
	if err != nil {
		return nil, err
	}
	if now, _ := policyfile.Decode(file.Name, saved); !bytes.Equal(now.Text, file.Text) {
		return nil, errors.New("it changed while it was being checked")
	}
	if err := atomicfile.Write(file.Name, policyfile.WithLineEndsOf(saved, text), 0o666); err != nil {
		return nil, err
	}
	return fixed, nil
}
