//go:build linux || darwin

package run

import (
	"os"
	"path"
	"slices"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/projectcache"
	"github.com/cordonc/cordonc/policy"
)

// heldCaches keeps "cordonc cache remove" from the caches that the sandbox is granted.
type heldCaches struct{ releases []func() }

func (h *heldCaches) attach(s *session) error {
	r := s.Policy
	granted := lists.Map(r.Grants, func(g policy.ResolvedGrant) string { return g.Source })
	for _, cache := range slices.Concat(projectDirsOf(r, projectcache.Caches, granted), projectDirsOf(r, projectcache.States, granted)) {
		// Nothing is made for a policy that is refused.
		if _, err := os.Stat(cache); err != nil {
			if err := s.approve(); err != nil {
				return err
			}
		}
		// Where the lock cannot be had, a removal cannot have it either.
		if release, err := projectcache.Hold(cache, possibleProjects(r)); err == nil {
			h.releases = append(h.releases, release)
		}
	}
	return nil
}

// projectDirsOf returns the projects' directories of a kind in which any of the host's paths lie.
func projectDirsOf(r *policy.Resolved, kind projectcache.Kind, names []string) []string {
	if r.Host.Home == "" {
		return nil
	}
	top, _, _ := policy.RealPath(r.Host, kind.Top(r.Host.Home))
	return slices.Compact(projectcache.Containing(top, names))
}

func (h *heldCaches) detach(*session) error {
	for _, release := range h.releases {
		release()
	}
	return nil
}

// possibleProjects pairs the current directory with each that cache_dir() can have taken for the policy's.
func possibleProjects(r *policy.Resolved) []projectcache.Project {
	cwd := paths.Real(r.Host.Cwd)
	projects := []projectcache.Project{{Dir: cwd, PolicyDir: cwd}}
	for _, file := range r.Policy.Sources {
		projects = append(projects, projectcache.Project{Dir: cwd, PolicyDir: paths.Real(path.Dir(file.Text))})
	}
	return projects
}
