package enforce

import (
	"cmp"
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// point is a path, in the command's view, at which access may differ from its parent's.
type point struct {
	path string
	// file is the kind of the host's file there, if that is known.
	file host.Kind
	// target is set if the point is a link on the way to a grant.
	target string
	// exposed marks a pipe that has to be hidden if it is read-only.
	exposed bool
}

// points returns every grant, link and protected file, under each of its names, parents first.
func points(r *policy.Resolved, sockets, pipes []string) []point {
	var all []point
	for _, link := range r.Links() {
		// Where a mount covers the link, its name is another file's.
		if source := r.Look(link.Path).Source; source == "" || source == link.Path {
			all = append(all, point{path: link.Path, file: host.Link, target: link.Target})
		}
	}
	underEachName := func(path string, file host.Kind) {
		for _, name := range r.Names(path) {
			all = append(all, point{path: name, file: file})
		}
	}
	for _, socket := range sockets {
		underEachName(socket, host.Socket)
	}
	for _, pipe := range pipes {
		for _, name := range r.Names(pipe) {
			all = append(all, point{path: name, file: host.Pipe, exposed: true})
		}
	}
	for _, match := range r.Matches {
		underEachName(match.Path, match.File)
		if grant := r.Above(match.Path); grant != nil && (grant.Kind == policy.FreshProc || grant.Kind == policy.FreshDev) {
			all = append(all, point{path: match.Path, file: match.File})
		}
	}
	for _, grant := range r.Grants {
		all = append(all, point{path: grant.Path, file: grant.File})
	}
	for _, rule := range r.Rules {
		if rule.IsLiteral() && rule.Effect != policy.EffectExcept && rule.Cause != policy.PolicyFile {
			if grant := r.Above(rule.Anchor); grant != nil && grant.Kind == policy.Tmpfs && grant.Origin.Own() {
				all = append(all, point{path: rule.Anchor, file: cmp.Or(rule.File, host.Dir)})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b point) int { return paths.Compare(a.path, b.path) })
	return slices.CompactFunc(all, func(a, b point) bool { return a.path == b.path })
}
