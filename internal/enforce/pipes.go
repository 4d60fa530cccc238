package enforce

import (
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// pipesBeyondLandlock returns the read-only pipes that lie under something writable, such
// as a private home. Landlock's right to write passes down to all mounts below.
// The trees that presets make readable are large and hold software, so they are not searched.
func pipesBeyondLandlock(r *policy.Resolved) (pipes []string) {
	var trees []string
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
	return append(pipes, r.PipesUnder(trees)...)
}
