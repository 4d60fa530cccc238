package cordonc

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/config"
	"github.com/cordonc/cordonc/internal/git/lockfile"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// DiffPins is [DiffBase] against earlier lock files and vendored copies, which superseded holds by absolute path.
// Of files, it compares each policy that reads one of them, and the settings above each. If some
// policy is no longer valid, the error is a [diag.List], and the other comparisons are returned too.
func DiffPins(files []string, superseded map[string][]byte) ([]Comparison, error) {
	b, err := newBatch()
	if err != nil {
		return nil, err
	}
	d := newBaseDiff(b, nil, lockfile.Files{ReadFile: func(path string) ([]byte, error) {
		if text, had := superseded[path]; had {
			return text, nil
		}
		return policyfile.ReadRegular(path)
	}})
	readsSuperseded := func(file string) (reads bool) {
		_, _ = d.load(Source{Files: []string{file}, ReadFile: func(path string) ([]byte, error) {
			reads = reads || superseded[path] != nil
			return policyfile.ReadRegular(path)
		}}, true) // Comparing reports any error.
		return reads
	}
	var problems diag.List
	for _, file := range slices.Sorted(slices.Values(lists.DistinctBy(files, paths.RealAbs))) {
		if config.IsSearchedFor(file) || !readsSuperseded(file) {
			continue
		}
		comparison, err := d.policy(policyfile.Versions{Old: file, New: file})
		if list, refused := errors.AsType[diag.List](err); refused {
			problems.Add(list...)
		} else if err != nil {
			return nil, err
		} else {
			d.comparisons = append(d.comparisons, comparison)
		}
	}
	for _, dir := range lists.DistinctBy(lists.Map(files, filepath.Dir), paths.RealAbs) {
		if err := d.settings(dir, dir, ""); err != nil {
			return nil, err
		}
	}
	return d.widerFirst(), problems.Err()
}
