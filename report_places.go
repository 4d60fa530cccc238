package cordonc

import (
	"cmp"
	"errors"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lint"
)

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
func (r Report) InFiles() diag.List { return r.placed(diag.Diagnostic.InFile) }

func (r Report) placed(place func(d diag.Diagnostic, policy diag.Range) diag.Diagnostic) (all diag.List) {
	whole := func(name string) diag.Range { return diag.Range{File: &diag.File{Name: cmp.Or(name, "policy.hcl")}} }
	for _, v := range r.verdicts {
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
