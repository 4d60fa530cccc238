package policy

import (
	"slices"

	"github.com/cordonc/cordonc/host"
)

// WithRunnerDir returns the policy with a read-only grant of a directory, without links in its path, that the runner fills for the command.
func (r *Resolved) WithRunnerDir(dir string) *Resolved {
	extended := *r
	again := resolver{Resolved: &extended, kinds: map[string]host.Kind{}}
	again.index(append(slices.Clone(r.Grants), ResolvedGrant{Kind: ReadOnly, Path: dir, Source: dir, File: host.Dir, Origin: FromBaseline}))
	return &extended
}
