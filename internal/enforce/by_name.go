package enforce

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// ByName says which protections inside grants a supervisor enforces, by checking the names in each call.
//
// A plan has no mount for those. A mount stays with its file when the host renames that, and the
// launcher fails, or creates the file, if the host removes it just then. A denied path without wildcards
// that is not a regular file keeps its mount, which also hides the names in a directory.
type ByName struct {
	Writes, Reads bool
}

// look returns the view that mounts have to give of a point, and whether the point calls for a mount at all.
func (p *planner) look(at point) (_ policy.View, needed bool) {
	view := p.Look(at.path)
	if !p.byName.Writes || view.Source == "" || at.file == host.Link || at.file == host.Socket || view.Grant.Kind == policy.Device {
		return view, true
	}
	if view.Access == policy.CanRead && at.file != host.File && !p.HostCursor(view.Source).Frozen() {
		// A read-only mount would also cover the exceptions to a deny_write.
		view.Access, view.Rule = view.Granted, nil
	}
	isGrant := view.Path == view.Grant.Path
	switch {
	case view.Access == policy.NoAccess && !p.byName.Reads, at.exposed:
		return view, true
	case view.Access == policy.NoAccess && p.HostCursor(view.Source).Sealed():
		return view, isGrant && !p.showsAlready(view) || at.file != host.File && view.Rule.IsLiteral()
	case view.Access == policy.NoAccess:
		// An exception may match anywhere below.
		view.Access, view.Rule = view.Granted, nil
		return view, isGrant
	case !isGrant:
		// Only an exception in a directory that a mount hides has to be shown again.
		return view, p.covering(at.path).shown(at.path) == ""
	}
	return view, at.file != host.File || view.Access == policy.CanWrite || !p.showsAlready(view)
}

// judgedByName reports whether a step only repeats a deny that the supervisor enforces, and so needs no pins.
func (p *planner) judgedByName(step Step) bool {
	view := p.Look(step.Path)
	return p.byName.Reads && view.Source != "" && view.Access == policy.NoAccess
}

// showsAlready reports whether the mounts so far show the host's file at the view's path.
func (p *planner) showsAlready(view policy.View) bool {
	return p.covering(view.Path).shown(view.Path) == view.Source
}

// LateMatches reports the entries that mounts enforce only as long as nothing outside changes their files. A write
// protection of a file that exists is left out: it is lost only if the host replaces that very file.
func LateMatches(r *policy.Resolved) (gaps diag.List) {
	for _, rule := range r.RulesInGrants() {
		switch {
		case !rule.IsLiteral():
			gaps.Add(LateMatch.At(rule.Entry.At, "%q is not enforced for a match that appears later outside the sandbox", rule.Entry.Text))
		case rule.File == host.Missing:
			gaps.Add(LateMatch.At(rule.Entry.At, "%s is not protected if it is created later outside the sandbox", rule.Anchor))
		case rule.Effect == policy.EffectDeny:
			gaps.Add(LateMatch.At(rule.Entry.At, "%s is hidden only until it is replaced outside the sandbox", rule.Anchor))
		}
	}
	return gaps
}

// WithLateMatches adds [LateMatches] to the problems of a plan, unless those have the gap that includes it.
func WithLateMatches(problems diag.List, r *policy.Resolved, level diag.Level) diag.List {
	if slices.ContainsFunc(problems, DeniedPathCreation.Matches) {
		return problems
	}
	for _, gap := range LateMatches(r) {
		gap.Level = level
		problems.Add(gap)
	}
	return problems
}
