package conformance

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// judge knows what Decide says, what the compiler reported, and what the host had when the sandbox started.
type judge struct {
	*policy.Resolved
	problems   diag.List
	files      snapshot
	supervised bool
	// onHost is true if there are no mounts, and so no private /tmp.
	onHost bool
}

func (j judge) allows(query policy.Query) bool { return j.Decide(query).Verdict == policy.Allow }

// disagreement says how an outcome differs from what Decide calls for, if it does.
func (j judge) disagreement(a attempt, o outcome) string {
	succeeded := o.Errno == 0
	if succeeded && j.enteredOverHiddenLink(a, o) {
		return ""
	}
	if succeeded && j.onHost {
		a.Path = j.overEveryLink(a)
	}
	switch a.Action {
	case read:
		var want string
		if j.allows(policy.Read(a.Path)) {
			want = j.files[j.Follow(a.Path).Source].content
		}
		if o.Content != want {
			return fmt.Sprintf("got %+q, want %+q", o.Content, want)
		}
	case write:
		if want := j.allows(policy.Write(a.Path)) && j.files[j.Follow(a.Path).Source].kind == host.File; succeeded != want {
			return j.Decide(policy.Write(a.Path)).Reason
		}
	case dial:
		if want := j.allows(policy.Dial(a.Path)) && j.files[j.Follow(a.Path).Source].kind == host.Socket; succeeded != want {
			return j.Decide(policy.Dial(a.Path)).Reason
		}
	case list:
		return j.listing(a.Path, o)
	case create, remove, rename:
		return j.changeOfName(a, o)
	}
	return ""
}

// overEveryLink returns where the host's links lead an attempt. Without mounts, one outside the grants is there to follow too.
func (j judge) overEveryLink(a attempt) string {
	if a.Action == create || a.Action == remove || a.Action == rename {
		if j.Follow(path.Dir(a.Path)).Source != "" {
			return a.Path
		}
		dir, _, _ := policy.RealPath(j.Host, path.Dir(a.Path))
		return path.Join(dir, path.Base(a.Path))
	}
	if j.Follow(a.Path).Source != "" && a.Action != dial { // Landlock judges a socket by its own name
		return a.Path
	}
	target, _, _ := policy.RealPath(j.Host, a.Path)
	return target
}

func (j judge) listing(dir string, o outcome) string {
	view := j.Follow(dir)
	if file := j.files[view.Source]; file.kind == host.Dir && j.allows(policy.Read(dir)) {
		if o.Errno != 0 || o.Dir != file.id {
			return "it should show " + view.Source
		}
		return ""
	}
	for _, name := range o.Names {
		within := func(other string) bool { return paths.Within(other, path.Join(view.Path, name)) }
		onTheWay := slices.ContainsFunc(j.Grants, func(grant policy.ResolvedGrant) bool { return within(grant.Path) }) ||
			slices.ContainsFunc(j.Links(), func(link policy.Link) bool { return within(link.Path) }) ||
			slices.ContainsFunc(j.Matches, func(match policy.Match) bool {
				return slices.ContainsFunc(j.Names(match.Path), func(name string) bool { return within(name) && j.Look(name).Access > policy.NoAccess })
			}) ||
			view.Private() && slices.ContainsFunc(j.Rules, func(rule *policy.Rule) bool { return within(rule.Anchor) })
		if !onTheWay {
			return fmt.Sprintf("it shows %+q", name)
		}
	}
	return ""
}

// changeOfName judges a call that acts on a name in a directory, and does not follow a final link.
func (j judge) changeOfName(a attempt, o outcome) string {
	dir := j.Follow(path.Dir(a.Path))
	view := j.Look(path.Join(dir.Path, path.Base(a.Path)))
	file := j.files[view.Source]
	if o.Errno == 0 {
		// A mount cannot cover a link, or a name that does not exist.
		excused := view.Granted == policy.CanWrite && (file.kind == host.Missing || file.kind == host.Link) && j.saidCreatable(view)
		switch {
		case view.Access != policy.CanWrite && !excused:
			return "Decide gives " + view.Access.String()
		case a.Action == rename && view.Source != "" && j.supervised && j.changesProtection(view.Source):
			// The probe renames it back, so the host would show this only for a moment.
			return "it moved a file to or from a protected name"
		case dir.Source != "" && o.Dir != j.files[dir.Source].id:
			return "it did not reach " + dir.Source
		case dir.Source == "" && j.files.holds(o.Dir):
			return "it reached the host"
		}
		return ""
	}

	sockets, _ := j.HostEndpoints()
	hidesSocket := slices.ContainsFunc(sockets, func(socket string) bool { return paths.Within(socket, view.Source) })
	possible := file.kind != host.Missing && !hidesSocket && !holdsSomething(j.Resolved, view.Source) && (a.Action == rename || file.kind != host.Dir)
	if a.Action == create {
		possible = file.kind == host.Missing && j.files[dir.Source].kind == host.Dir && view.Grant == dir.Grant ||
			!j.onHost && dir.Private() && dir.Path == dir.Grant.Path && o.Errno != syscall.EEXIST
	}
	if possible && view.Access == policy.CanWrite && dir.Access == policy.CanWrite && !j.supervisorRefuses(a, view.Source) {
		return "Decide allows it"
	}
	return ""
}

// saidCreatable reports whether a gap says that the command can create a path. In
// scratch space, which starts empty, a gap for a directory above it says so too.
func (j judge) saidCreatable(view policy.View) bool {
	return view.Rule != nil && reported(j.problems, enforce.DeniedPathCreation, view.Rule.Entry.At) ||
		view.Private() && view.Path != view.Grant.Path && j.saidCreatable(j.Look(path.Dir(view.Path)))
}

// best returns the most access that the command has to a file of the host under any name, and the rule that limits it.
func (j judge) best(hostPath string) (access policy.Access, rule *policy.Rule) {
	for _, name := range j.Names(hostPath) {
		view := j.Look(name)
		access, rule = max(access, view.Access), cmp.Or(rule, view.Rule)
	}
	return access, rule
}

// restsOnLink reports whether a rule reached its files over a link, and a gap said that the command can replace that.
func (j judge) restsOnLink(rule *policy.Rule) bool {
	return rule != nil && reported(j.problems, enforce.DeniedPathCreation, rule.Entry.At) &&
		slices.ContainsFunc(j.Rules, func(other *policy.Rule) bool { return other.Entry == rule.Entry && other.File == host.Link })
}

// restsOnExceptedLink reports whether a rule reached its files over a link that its own exceptions leave to the command.
func (j judge) restsOnExceptedLink(rule *policy.Rule) bool {
	return rule != nil && slices.ContainsFunc(j.Rules, func(other *policy.Rule) bool {
		return other.Entry == rule.Entry && other.File == host.Link && slices.ContainsFunc(j.RulesAt(other.Anchor), func(except *policy.Rule) bool {
			return except.Effect == policy.EffectExcept && except.Group == rule.Group
		})
	})
}

// strays reports whether a path starts over a link that the OCI emitter warned of, and led nowhere or over another.
func (j judge) strays(name string, o outcome) bool {
	last := j.Look(path.Join(j.Follow(path.Dir(name)).Path, path.Base(name)))
	isLink := j.files[last.Path].kind == host.Link || j.files[last.Source].kind == host.Link
	return j.Follow(name).Path != name && (o.Errno == syscall.ENOENT || isLink && last.Path != name) &&
		slices.ContainsFunc(j.problems, func(d diag.Diagnostic) bool {
			return d.Code == "inexact-link" && strings.Contains(d.Message, name[:strings.Index(name, "/case")+len("/case0")])
		})
}
