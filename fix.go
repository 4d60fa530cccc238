package cordonc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/atomicfile"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/lint"
)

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
		for _, v := range report.verdicts {
			for _, file := range v.files[min(1, len(v.files)):] {
				modules[realPath(file.Name)] = true
			}
		}
		for _, v := range report.verdicts {
			if v.err != nil || !slices.ContainsFunc(v.findings, func(d diag.Diagnostic) bool { return d.Removable }) ||
				!policyfile.HCL.Reads(v.files[0].Name) || modules[realPath(v.files[0].Name)] {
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
