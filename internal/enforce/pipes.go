package enforce

import (
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// pipesBeyondLandlock returns the read-only pipes that lie under something writable, such
// as a private home. Landlock's right to write passes down to all mounts below, and a read-only mount does not stop writes to a pipe.
//
// The trees that presets make readable are large and contain software, so they are not searched.
func pipesBeyondLandlock(r *policy.Resolved) []string {
	pipes, trees := beyondLandlock(r)
	return append(pipes, r.PipesUnder(trees)...)
}

// PipeSearchIsLong reports whether a plan would look through more than a small tree for read-only pipes.
// One that leaves writes to a supervisor looks for none.
func PipeSearchIsLong(r *policy.Resolved) bool {
	const mostDirs, mostEntries = 50, 2000
	_, dirs := beyondLandlock(r)
	for i, listed := 0, 0; i < len(dirs); i++ {
		if paths.WithinAny(dirs[i], policy.StaticTrees()) {
			continue
		}
		entries, _ := r.Host.Files.ReadDir(dirs[i])
		for _, entry := range entries {
			if entry.Kind == host.Dir {
				dirs = append(dirs, paths.Child(dirs[i], entry.Name))
			}
		}
		if listed += len(entries); listed > mostEntries || len(dirs) > mostDirs {
			return true
		}
	}
	return false
}

// beyondLandlock returns the pipes and the directories that the policy makes read-only under something writable.
func beyondLandlock(r *policy.Resolved) (pipes, trees []string) {
	for _, at := range points(r, nil, nil) {
		view := r.Look(at.path)
		if view.Access != policy.CanRead || view.Source == "" || view.Asks() || !view.Grant.Origin.Own() && view.Granted != policy.CanWrite {
			continue
		}
		if !slices.ContainsFunc(slices.Collect(paths.Upward(at.path)), func(dir string) bool { return r.Look(dir).Access == policy.CanWrite }) {
			continue
		}
		switch at.file {
		case host.Pipe:
			pipes = append(pipes, view.Source)
		case host.Dir:
			trees = append(trees, view.Source)
		}
	}
	return pipes, trees
}
