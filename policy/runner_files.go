package policy

import (
	"maps"
	"slices"

	"github.com/cordonc/cordonc/host"
)

// WithRunnerDir returns the policy with a read-only grant of a directory, without links in its path, that the runner fills for the command.
func (r *Resolved) WithRunnerDir(dir string) *Resolved {
	extended := *r
	again := newResolver(&extended)
	again.index(append(slices.Clone(r.Grants), ResolvedGrant{Kind: ReadOnly, Path: dir, Source: dir, File: host.Dir, Origin: FromBaseline}))
	return &extended
}

// WithoutGrants returns the policy less some grants, and less the links that only they need. Its protections stay as they are.
func (r *Resolved) WithoutGrants(drop func(ResolvedGrant) bool) *Resolved {
	narrowed := *r
	narrowed.Entries, narrowed.linkAt = slices.DeleteFunc(slices.Clone(r.Entries), drop), maps.Clone(r.linkAt)
	narrowed.setGrants(slices.DeleteFunc(slices.Clone(r.Grants), drop))
	for _, entry := range r.Entries {
		for _, link := range entry.Links {
			if !slices.ContainsFunc(narrowed.Entries, func(kept ResolvedGrant) bool { return slices.Contains(kept.Links, link) }) {
				delete(narrowed.linkAt, link.Path)
			}
		}
	}
	return &narrowed
}
