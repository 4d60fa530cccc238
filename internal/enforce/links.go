package enforce

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// StepsWithoutLinks returns the steps for an enforcer that cannot make a link. Mounts stand in for each.
func (p *Plan) StepsWithoutLinks() (steps []Step) {
	for _, step := range p.Steps {
		if step.Op == Symlink {
			steps = append(steps, p.standInForLink(step.Path)...)
		} else {
			steps = append(steps, step)
		}
	}
	return steps
}

// standInForLink repeats at a link's path the steps that make its target.
func (p *Plan) standInForLink(link string) (steps []Step) {
	target := p.Follow(link)
	if paths.Within(link, target.Path) {
		return nil
	}
	// A pin is covered by a later step, and shows nothing.
	var shown []Step
	for i, step := range p.Steps {
		covers := func(later Step) bool { return later.Op == Bind && paths.Within(step.Path, later.Path) }
		if paths.Within(step.Path, target.Path) && !slices.ContainsFunc(p.Steps[i+1:], covers) {
			shown = append(shown, step)
		}
	}
	hasOwnStep := slices.ContainsFunc(shown, func(step Step) bool { return step.Path == target.Path })
	if !hasOwnStep && target.Source != "" && target.Access > policy.NoAccess {
		if kind, _ := p.Host.Files.Kind(target.Source); kind != host.Missing {
			steps = append(steps, Step{Op: Bind, Path: link, Source: target.Source, Writable: target.Access == policy.CanWrite})
			if target.Grant.Kind == policy.Device {
				steps[0].Op = BindDevice
			}
		}
	}
	// The target lies in a hidden directory. Without this, the way to its exceptions could be made in writable scratch space.
	if !hasOwnStep && len(shown) > 0 && target.Rule != nil && target.Access == policy.NoAccess {
		steps = append(steps, Step{Op: Tmpfs, Path: link, Mode: passableMode})
	}
	for _, step := range shown {
		if step.Op != Symlink && step.Op != Unexpanded {
			step.Path = paths.Rebase(step.Path, target.Path, link)
			steps = append(steps, step)
		}
	}
	return steps
}

// InexactLinks warns of each link to a directory, since a stand-in for that is not quite the same.
// The system's own, such as /bin, contain nothing that tells the difference.
func (p *Plan) InexactLinks(output string) (warnings diag.List) {
	needs := map[string]policy.ResolvedGrant{}
	for _, entry := range p.Entries {
		for _, link := range entry.Links {
			needs[link.Path] = entry
		}
	}
	for _, step := range p.Steps {
		if step.Op != Symlink || needs[step.Path].Origin == policy.FromBaseline {
			continue
		}
		if target := p.Follow(step.Path); target.Source == "" || p.IsDir(target.Source) {
			warning := diag.Warningf(needs[step.Path].At, "%s cannot contain the link %s", output, step.Path)
			warning.Code, warning.Detail = "inexact-link", "a mount stands in for it where one can, but a path that goes on over a second link may lead elsewhere"
			warnings.Add(warning.WithHint("use %s", target.Path))
		}
	}
	return warnings
}
