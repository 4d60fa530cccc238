package policy

import (
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// Access is how much a command can do with a path.
type Access uint8

// The levels of access, lowest first.
const (
	NoAccess Access = iota
	CanRead
	CanWrite
)

func (a Access) String() string { return [...]string{"none", "read", "write"}[a] }

// View is what a command finds at a path.
type View struct {
	// Path is in the command's own view, and has no links.
	Path string
	// Source is the host's name for the file. It is empty unless a grant shows it.
	Source string
	// Granted is what Grant gives, and Access what the rules leave of that.
	Granted, Access Access
	// Grant is the deepest grant at or above Path, if any.
	Grant *ResolvedGrant
	// Rule is the deny or deny_write that applies, if any. Exception is one that lifts a deny.
	Rule, Exception *Rule
}

// Private reports whether the path lies in scratch space that ends with the sandbox.
func (v View) Private() bool { return v.Grant != nil && v.Grant.Kind == Tmpfs && v.Source == "" }

// Look says what access the policy gives to a clean absolute path without links.
// It is the meaning of a policy's file entries, and does not touch the host.
func (r *Resolved) Look(path string) View {
	v := View{Path: path}
	subject := path
	if grant, spelled := r.enclosing(path); grant != nil {
		v.Grant, v.Granted = grant, grant.accessTo(path)
		switch {
		case grant.Source != "":
			v.Source = paths.Rebase(path, spelled, grant.Source)
			subject = v.Source
		case grant.Kind == Tmpfs && !grant.Origin.Own():
			// Denying ~/.ssh is about the real one, and leaves a private home alone.
			subject = grant.Path
		}
	}
	return v.under(r.rules.at(subject))
}

// under returns the view with the rules that have matched applied to what is granted.
func (v View) under(s state) View {
	if v.Grant != nil && v.Grant.Kind == FreshProc {
		s.matched = slices.DeleteFunc(slices.Clone(s.matched), func(rule *Rule) bool { return !rule.IsLiteral() })
	}
	if v.Rule = s.effective(EffectDeny); v.Rule != nil {
		return v
	}
	if i := slices.IndexFunc(s.matched, func(rule *Rule) bool { return rule.Effect == EffectDeny }); i >= 0 {
		v.Exception = s.exception(s.matched[i].Group)
	}
	v.Access = v.Granted
	if v.Rule = s.effective(EffectDenyWrite); v.Rule != nil && v.Granted == CanWrite {
		v.Access = CanRead
		// A device or socket takes writes even on a read-only mount, so it has to go.
		if v.Grant.Kind != ReadWrite && v.Grant.Kind != Tmpfs {
			v.Access = NoAccess
		}
	}
	return v
}

func (g *ResolvedGrant) accessTo(path string) Access {
	switch {
	case g.Kind == ReadOnly || g.Kind == FreshProc || g.Kind == FreshDev && path == g.Path:
		return CanRead
	case g.Kind == FreshDev && !isStandardDevice(path):
		return NoAccess
	}
	return CanWrite
}

// Follow resolves a path as the command would, through the links that it can see, and looks at where that leads.
func (r *Resolved) Follow(path string) View {
	names := paths.Split(path)
	if p := (Path{Text: path}); p.InHome() {
		names = append(paths.Split(r.Host.Home), names[1:]...)
	} else if path == "" || path[0] != '/' {
		names = append(paths.Split(r.Host.Cwd), names...)
	}
	var hiddenLink *View
	var crossed []crossing
	end, err := trace(names, func(path string, rest []string) hop {
		view := r.Look(path)
		if view.Source == "" {
			return hop{path, r.linkAt[path]}
		}
		kind, _ := r.Host.Files.Kind(view.Source)
		if kind == host.Missing && view.Path != view.Grant.Path {
			actual := spelledOnDisk(r.Host.Files, view.Source)
			path, view.Source = paths.Rebase(actual, paths.Parent(actual), paths.Parent(path)), actual
			kind, _ = r.Host.Files.Kind(actual)
		}
		if kind != host.Link || hiddenLink != nil {
			return hop{path: path}
		}
		// No mount can cover a link, so on Linux one is hidden only with its directory.
		if view.Access == NoAccess && (r.Host.OS == host.Darwin || r.Look(paths.Parent(path)).Access == NoAccess) {
			hiddenLink = &view
			return hop{path: path}
		}
		crossed = append(crossed, crossing{Link{Path: path}, rest})
		target, _ := r.Host.Files.ReadLink(view.Source)
		return hop{path, target}
	})
	if hiddenLink != nil {
		return *hiddenLink
	}
	if err != nil {
		return View{Path: end}
	}
	view := r.Look(end)
	// A whole search has given each link's target its protection. That is all that mounts can enforce: they cannot tell by which way a file is reached.
	if r.Search == SearchAll {
		return view
	}
	for _, link := range crossed {
		view = r.Through(view, link.Path, link.rest)
	}
	return view
}
