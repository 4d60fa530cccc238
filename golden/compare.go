package golden

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/parallel"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// Report is what [Compare] finds.
type Report struct {
	// Files is sorted by path. It leaves out the goldens of a policy that could not be built.
	Files []File
	// Changes says what the differences mean.
	Changes []Change
	// Problems holds the errors, other than gaps, for which policies were refused.
	Problems diag.List
	// Failures says what could not be read.
	Failures []error
}

// Change is a difference in meaning from the stored goldens. One that several policies have is listed once.
type Change struct {
	cordonc.Change
	Policies []string
}

// Compare builds the policies that [policyfile.Find] finds in paths, and compares them with their
// goldens. Config names a file of settings; if it is empty, each policy has its nearest one.
func Compare(ctx context.Context, paths []string, config string) Report {
	// A directory of goldens may have outlived its last policy.
	dirs := map[string]*goldenDir{}
	policies, failures := policyfile.FindVisiting(paths, func(dir string) {
		if filepath.Base(dir) == dirName {
			dirs[dir] = &goldenDir{path: dir}
		}
	})
	report := Report{Failures: failures}
	results, errs := make([]built, len(policies)), make([]error, len(policies))
	b := builder{batch: cordonc.Source{Config: config}.Batch()}
	parallel.Each("building goldens", len(policies), func(i int) { results[i], errs[i] = b.build(ctx, policies[i]) })

	for i, policyFile := range policies {
		path := filepath.Join(filepath.Dir(policyFile), dirName)
		if dirs[path] == nil {
			dirs[path] = &goldenDir{path: path}
		}
		if problems, refused := errors.AsType[diag.List](errs[i]); refused {
			report.Problems.Add(problems...)
		} else if errs[i] != nil {
			report.Failures = append(report.Failures, errs[i])
		} else if err := dirs[path].expect(results[i]); err != nil {
			report.Failures = append(report.Failures, err)
		}
	}
	order := slices.Sorted(maps.Keys(dirs))
	found := make([]Report, len(order))
	parallel.Each("comparing goldens", len(order), func(i int) { found[i] = dirs[order[i]].compare(&b) })
	position := map[string]int{}
	for _, one := range found {
		report.Files, report.Failures = append(report.Files, one.Files...), append(report.Failures, one.Failures...)
		for _, change := range one.Changes {
			if i, known := position[change.String()]; known {
				report.Changes[i].Policies = append(report.Changes[i].Policies, change.Policies...)
			} else {
				position[change.String()], report.Changes = len(report.Changes), append(report.Changes, change)
			}
		}
	}
	slices.SortStableFunc(report.Changes, func(a, b Change) int { return a.Compare(b.Change.Change) })
	report.Problems = report.Problems.Sorted()
	return report
}
