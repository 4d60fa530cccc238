package policy

import (
	"slices"

	"github.com/cordonc/cordonc/internal/base/paths"
)

// abilities is a set of things that a command can do with a file of the host.
type abilities uint8

const (
	mayRead abilities = 1 << iota
	mayWrite
	mayDial
	mayDrive
)

// grantNode is a path of the host on the way to one where the grants that show it change.
type grantNode struct {
	children map[string]*grantNode
	name     string
	// turns is true if they change here.
	turns bool
}

func (f *grantNode) add(r *Resolved, hostPath string) {
	for _, name := range paths.Split(hostPath) {
		key := r.rules.fold(name)
		if f.children[key] == nil {
			if f.children == nil {
				f.children = map[string]*grantNode{}
			}
			f.children[key] = &grantNode{name: name}
		}
		f = f.children[key]
	}
	f.turns = true
}

func (f *grantNode) addGrants(r *Resolved) {
	for _, grant := range r.Grants {
		f.add(r, grant.Path)
		if grant.Renames() {
			f.add(r, grant.Source)
		}
		if grant.Kind == FreshDev {
			for _, name := range standardDevices {
				f.add(r, paths.Child(devDir, name))
			}
		}
		if len(r.mountsOf) == 0 {
			continue
		}
		// A grant inside a mount covers a part of the mount's source.
		if above := r.Above(grant.Path); above != nil && above.Renames() {
			_, spelled := r.enclosing(paths.Parent(grant.Path))
			f.add(r, paths.Rebase(grant.Path, spelled, above.Source))
		}
	}
}

// pathState is how one policy stands to a path of the host.
type pathState struct {
	// grants show the path, each under a name of its own.
	grants []*ResolvedGrant
	state
}

// grantsShowing takes a sandbox's own /proc and standard devices for the host's, since rules can hide them.
func (r *Resolved) grantsShowing(hostPath string) (grants []*ResolvedGrant) {
	for _, name := range r.Names(hostPath) {
		grant, _ := r.enclosing(name)
		grants = append(grants, grant)
	}
	if paths.Within(hostPath, procDir) || isStandardDevice(hostPath) {
		if grant, _ := r.enclosing(hostPath); grant != nil && (grant.Kind == FreshProc || grant.Kind == FreshDev) {
			grants = append(grants, grant)
		}
	}
	return grants
}

// through returns the view of a path through one grant, and what that lets the command do.
func (s pathState) through(grant *ResolvedGrant, hostPath string) (View, abilities) {
	view := View{Grant: grant, Granted: grant.accessTo(hostPath)}.under(s.state)
	switch {
	case view.Access == NoAccess:
		return view, 0
	case view.Access == CanRead:
		return view, mayRead
	case grant.Kind == Socket:
		return view, mayRead | mayWrite | mayDial
	case grant.Kind == Device:
		return view, mayRead | mayWrite | mayDrive
	}
	return view, mayRead | mayWrite
}

func (s pathState) abilities(hostPath string) (all abilities) {
	for _, grant := range s.grants {
		_, some := s.through(grant, hostPath)
		all |= some
	}
	return all
}

// essential leaves one mark for each effect of each group, and none for the policy's own files.
func essential(s state) state {
	var kept []*Rule
	for _, rule := range s.marks {
		if rule.Cause != PolicyFile && !slices.ContainsFunc(kept, func(k *Rule) bool { return markOf(k) == markOf(rule) }) {
			kept = append(kept, rule)
		}
	}
	s.marks = kept
	return s
}

// markOf is equal for rules that have the same bearing on the paths under a match.
func markOf(rule *Rule) uint32 {
	mark := uint32(rule.Group)<<3 | uint32(rule.Effect)<<1
	if rule.IsLiteral() {
		mark++
	}
	return mark
}

func (r *Resolved) standingAt(hostPath string) pathState {
	return pathState{r.grantsShowing(hostPath), essential(r.rules.at(hostPath))}
}
