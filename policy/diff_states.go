package policy

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/cordonc/cordonc/internal/base/paths"
)

// key identifies a product state for the visited set: the kinds of grant, the rules that have matched
// and the NFA nodes, of both policies. With only "**/.env" denied, /src/a and /src/b have one key,
// so only one is searched. Nodes other than those of "**" are part of it only if counts says so.
func (w *fileWalk) key(here walkPos, counts func(active *node) bool) string {
	var key []byte
	for side, s := range [...]pathState{here.from, here.to} {
		var buffer [16]uint32
		parts := buffer[:0]
		for _, rule := range s.matched {
			// Past its exception, a group matters only in that its patterns no longer deny.
			if w.patterned[side][rule.Group] || s.exception(rule.Group) == nil {
				parts = append(parts, matchKey(rule)<<1)
			}
		}
		for _, n := range slices.Concat(s.loops, s.active) {
			if n.loops || len(n.literal)+len(n.wild) > 0 && counts(n) {
				if w.ids[n] == 0 {
					w.ids[n] = uint32(len(w.ids) + 1)
				}
				parts = append(parts, w.ids[n]<<1|1)
			}
		}
		slices.Sort(parts)
		for _, part := range append(slices.Compact(parts), s.grantKinds(), 0) {
			key = binary.LittleEndian.AppendUint32(key, part)
		}
	}
	return string(key)
}

func (r *Resolved) patternedGroups() map[int]bool {
	groups := map[int]bool{}
	for _, rule := range r.Rules {
		if rule.Effect == EffectDeny && !rule.IsLiteral() || rule.Effect == EffectDenyWrite && rule.Group != 0 {
			groups[rule.Group] = true
		}
	}
	return groups
}

// opensOnlyByName reports whether no exception of a group has matched, and only a literal edge leads
// to one. With deny /a and deny_except /a/b, that is so at /a, where only the name "b" needs trying.
func (s state) opensOnlyByName(group int) bool {
	var open groupSet
	for _, n := range s.loops {
		open |= n.excepts
	}
	for _, n := range s.active {
		if len(n.wild) > 0 {
			open |= n.excepts
		}
	}
	return open&groupBit(group) == 0 && s.exception(group) == nil
}

// exceptionEdges are the edges of a node that lead to exceptions.
type exceptionEdges struct {
	names []string
	// globs holds the wildcards by the bit of their group.
	globs map[int][]string
}

func (w *fileWalk) exceptionEdgesOf(n *node) *exceptionEdges {
	if w.exceptionEdges[n] == nil {
		found := &exceptionEdges{globs: map[int][]string{}}
		for name, next := range n.literal {
			if next.excepts != 0 {
				found.names = append(found.names, name)
			}
		}
		for _, edges := range n.wild {
			for _, edge := range edges {
				for groups := uint64(edge.to.excepts); groups != 0; groups &= groups - 1 {
					group := bits.TrailingZeros64(groups)
					found.globs[group] = append(found.globs[group], edge.name)
				}
			}
		}
		w.exceptionEdges[n] = found
	}
	return w.exceptionEdges[n]
}

// samples returns the names to try at some nodes of the old policy: one for each class that matters.
//
// A gained file needs to match at most one rule of the old policy, and one exception in each group
// of the new. Any further match only works against it, so it is enough to try the [sample] of each
// such intersection. For an old deny of "*.key" and a new exception "test*", one is "test*.key".
// Of the old rules, those that are common to both count only in the weakened groups.
func (w *fileWalk) samples(old []*node, to state, weakened groupSet) (names []string) {
	globs := []string{"*"}
	for _, n := range old {
		common := to.has(w.common.twin[n])
		for name, next := range n.edges {
			if next.loops || common && next.protects&weakened == 0 && w.common.changed[next] == 0 {
				continue
			}
			if n.wildNamed[name] != nil {
				globs = append(globs, name)
			} else if n.loops {
				names = append(names, name)
			}
		}
	}
	var exceptions [64][]string
	for _, n := range slices.Concat(to.loops, to.active) {
		if n.excepts == 0 {
			continue
		}
		found := w.exceptionEdgesOf(n)
		if n.loops {
			names = append(names, found.names...)
		}
		for group, globs := range found.globs {
			exceptions[group] = append(exceptions[group], globs...)
		}
	}
	const shared = len(exceptions) - 1
	for _, group := range exceptions[:shared] {
		if len(group) > 0 {
			globs = w.left.refine(globs, group)
		}
	}
	for _, glob := range exceptions[shared] {
		globs = w.left.refine(globs, []string{glob})
	}
	for _, glob := range globs {
		names = append(names, sample(glob))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// fileEntries returns the grants and rules as a set. If two sets are equal, the search need not finish.
func (r *Resolved) fileEntries() map[string]bool {
	entries := map[string]bool{}
	for _, grant := range r.Grants {
		entries[fmt.Sprintf("%s %q %q", grant.Kind, grant.Path, grant.Source)] = true
	}
	for _, root := range r.FloatingRoots() {
		entries[root.hostPath()] = true
	}
	for _, rule := range r.Rules {
		if rule.Cause != PolicyFile {
			entries[fmt.Sprintf("%s %d %d %q", rule.Effect, rule.Group, rule.Git, rule)] = true
		}
	}
	return entries
}

// abilities is a set of things that a command can do with a file of the host.
type abilities uint8

const (
	mayRead abilities = 1 << iota
	mayWrite
	mayDial
	mayDrive
	// mayKeepBooks is what [Policy.GitConfig] leaves of writing.
	mayKeepBooks
)

// grantNode is a node in the trie of the host paths at which either policy has a grant.
type grantNode struct {
	children map[string]*grantNode
	name     string
	// startsGrant is true if a grant starts here, and false for a directory on the way to one.
	startsGrant bool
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
	f.startsGrant = true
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

// pathState is one policy's half of a product state: the grants that show a path, and the NFA's state.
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
	case view.Access == CanRead && view.Granted == CanWrite && s.protectsOnlyAs(GitConfigFile):
		return view, mayRead | mayKeepBooks
	case view.Access == CanRead:
		return view, mayRead
	case grant.Kind == Socket:
		return view, mayRead | mayWrite | mayKeepBooks | mayDial
	case grant.Kind == Device:
		return view, mayRead | mayWrite | mayKeepBooks | mayDrive
	}
	return view, mayRead | mayWrite | mayKeepBooks
}

func (s pathState) abilities(hostPath string) (all abilities) {
	for _, grant := range s.grants {
		_, some := s.through(grant, hostPath)
		all |= some
	}
	return all
}

// normalized normalises a state, so that equivalent ones get one key: it keeps one matched rule
// for each effect of each group, and none that protects the policy's own files.
func normalized(s state) state {
	var kept []*Rule
	for _, rule := range s.matched {
		if rule.Cause != PolicyFile && !slices.ContainsFunc(kept, func(k *Rule) bool { return matchKey(k) == matchKey(rule) && k.Git == rule.Git }) {
			kept = append(kept, rule)
		}
	}
	s.matched = kept
	return s
}

// matchKey is equal for rules that have the same bearing on the paths under a match.
func matchKey(rule *Rule) uint32 {
	mark := uint32(rule.Group)<<3 | uint32(rule.Effect)<<1
	if rule.IsLiteral() {
		mark++
	}
	return mark
}

func (r *Resolved) pathStateAt(hostPath string) pathState {
	return pathState{r.grantsShowing(hostPath), normalized(r.rules.at(hostPath))}
}
