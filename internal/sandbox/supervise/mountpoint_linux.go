package supervise

import (
	"slices"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// coveredFiles returns, by their names on the host, the files that a grant inside another
// may be mounted on, with the directories on the way, and where the command has each.
func coveredFiles(r *policy.Resolved) map[string][]string {
	covered := map[string][]string{}
	for _, grant := range r.Grants {
		above := r.Above(grant.Path)
		if above == nil || above.Source == "" {
			continue
		}
		for name := grant.Path; len(name) > len(above.Path); name = paths.Parent(name) {
			if file := paths.Rebase(name, above.Path, above.Source); !slices.Contains(covered[file], name) {
				covered[file] = append(covered[file], name)
			}
		}
	}
	return covered
}

// isMountedOn reports whether a mount hangs on the file at a place, under this name or another that the command has for it.
// The kernel protects a mount point only from callers in its own namespace.
func (w *worker) isMountedOn(p *place, view policy.View) bool {
	return p.isMountPoint() || slices.ContainsFunc(w.covered[view.Source], func(name string) bool {
		return name != p.path && w.statPath(w.sandboxRoot, name).isMountPoint()
	})
}
