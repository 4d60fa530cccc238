package lang

import (
	"path"
	"slices"

	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

// Printing puts the grants of many bodies and of presets into one body of the
// user's own. This file keeps that from allowing more, or from making a conflict.

// grantedPaths returns the paths that a body lists under a kind of grant.
func (out *printer) grantedPaths(p policy.Policy, kind policy.GrantKind) (paths []policy.Path) {
	if kind == policy.ReadOnly {
		paths, _ = out.readOnlyPaths(p)
		return paths
	}
	for _, grant := range out.withoutOverridden(p.Grants) {
		if grant.Kind == kind && !grant.IsMount() {
			paths = append(paths, grant.Path)
		}
	}
	return paths
}

// withoutOverridden drops the grants of paths that a flag names in another spelling.
func (out *printer) withoutOverridden(grants []policy.Grant) []policy.Grant {
	flagged := map[string]bool{}
	for _, grant := range grants {
		if grant.Origin == policy.FromFlag && out.host.Files != nil {
			flagged[out.pathKey(grant.Path)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(grants), func(g policy.Grant) bool {
		return len(flagged) > 0 && g.Origin != policy.FromFlag && flagged[out.pathKey(g.Path)]
	})
}

// readOnlyPaths sorts out the read-only paths, each of which gives way to the same
// path made writable by another body but contradicts one in its own. Those that a writable
// grant surely overrides are left out. Those that one might override, on some host, are returned apart.
func (out *printer) readOnlyPaths(p policy.Policy) (together, apart []policy.Path) {
	type inBody struct {
		text string
		body policy.BodyID
	}
	p.Grants = out.withoutOverridden(p.Grants)
	writable, names := map[string]policy.Path{}, map[string]bool{}
	writableIn, namesIn := map[inBody]bool{}, map[inBody]bool{}
	for _, grant := range p.Grants {
		if grant.Kind == policy.ReadWrite && !grant.IsMount() {
			writable[grant.Path.String()], names[out.pathKey(grant.Path)] = grant.Path, true
			writableIn[inBody{grant.Path.String(), grant.Body}] = grant.Body != ""
			namesIn[inBody{out.pathKey(grant.Path), grant.Body}] = grant.Body != ""
		}
	}
	for _, grant := range p.Grants {
		if grant.Kind != policy.ReadOnly || grant.IsMount() {
			continue
		}
		own := grant.Path
		switch rival, same := writable[own.String()]; {
		case grant.Origin == policy.FromFlag, !names[out.pathKey(grant.Path)],
			writableIn[inBody{own.String(), grant.Body}], !same && namesIn[inBody{out.pathKey(grant.Path), grant.Body}]:
			together = append(together, own)
		case !same, own.Ensure && !rival.Ensure, rival.Optional && !own.Optional:
			apart = append(apart, own)
		}
	}
	return together, apart
}

// pathKey is a map key that two spellings of one path share, such as "~/src" and "/home/me/src".
// It is where the path leads on the host. Without a host it is the last name, which nearly always agrees.
func (out *printer) pathKey(p policy.Path) string {
	text := p.String()
	switch {
	case out.host.Files == nil:
		return path.Base(path.Clean(text))
	case p.InHome():
		text = out.host.Home + text[1:]
	case !path.IsAbs(text):
		text = out.host.Cwd + "/" + text
	}
	target, _, _ := policy.RealPath(out.host, text)
	return target
}

func anyBody(p policy.Policy, has func(policy.Policy) bool) bool {
	return has(p) || slices.ContainsFunc(p.Branches, func(b policy.Branch) bool { return has(b.Body) })
}

func hasPresetGrant(p policy.Policy) bool {
	return slices.ContainsFunc(p.Grants, func(g policy.Grant) bool { return !g.Origin.Own() })
}

func hasFloatingPattern(p policy.Policy) bool {
	return slices.ContainsFunc(p.WriteProtected(), policy.Path.Floats) || slices.ContainsFunc(p.Denials, func(d policy.Denial) bool {
		return slices.ContainsFunc(d.Paths, policy.Path.Floats) || slices.ContainsFunc(d.Except, policy.Path.Floats)
	})
}

// withExceptionsAnchored ties exceptions that start with "**/" to the user's own
// grants, where they would otherwise open a deny inside a grant from a preset.
func withExceptionsAnchored(p policy.Policy) policy.Policy {
	p.Branches = slices.Clone(p.Branches)
	for i, branch := range p.Branches {
		p.Branches[i].Body.Denials = anchored(branch.Body.Denials, p.Grants, branch.Body.Grants)
	}
	p.Denials = anchored(p.Denials, p.Grants)
	return p
}

func anchored(denials []policy.Denial, grants ...[]policy.Grant) []policy.Denial {
	denials = slices.Clone(denials)
	room := policyfile.MaxEntries // Past this the text is too large to load, and Print says so.
	for i, denial := range denials {
		// If every deny floats as well, it did not apply under a preset's grant to begin with.
		if !slices.ContainsFunc(denial.Paths, func(p policy.Path) bool { return !p.Floats() }) {
			continue
		}
		denials[i].Except = slices.DeleteFunc(slices.Clone(denial.Except), policy.Path.Floats)
		for _, exception := range denial.Except {
			if !exception.Floats() || room < 0 {
				continue
			}
			for _, grant := range slices.Concat(grants...) {
				root := grant.Path
				if grant.IsMount() {
					root = grant.From
				}
				if grant.Origin.Own() && grant.Kind != policy.Socket {
					denials[i].Except = append(denials[i].Except, policy.Path{Text: root.Text + "/" + exception.Text, Dir: root.Dir, At: exception.At})
					room--
				}
			}
		}
	}
	return denials
}
