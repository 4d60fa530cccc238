package policy

import (
	"slices"
)

// WithoutMounts returns the policy as it applies where nothing can be mounted. A mount block grants
// its source, and a tmpfs the real directory, unless staysPrivate says that something stands in for it.
func (r *Resolved) WithoutMounts(staysPrivate func(ResolvedGrant) bool) *Resolved {
	grants, changed := slices.Clone(r.Grants), false
	for i := range grants {
		switch g := &grants[i]; {
		case g.Renames():
			g.Path, g.Links, changed = g.Source, g.SourceLinks, true
		case g.Kind == Tmpfs && !staysPrivate(*g):
			g.Kind, g.Source, g.Optional, changed = ReadWrite, g.Path, true, true
		}
	}
	if !changed {
		return r
	}
	unmounted := *r
	if source := r.Look(r.WorkingDir).Source; source != "" {
		unmounted.WorkingDir = source
	}
	again := newResolver(&unmounted)
	again.index(grants)
	return &unmounted
}
