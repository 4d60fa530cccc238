package policy

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cordonc/cordonc/internal/base/paths"
)

// Files are compared by a witness search: breadth first over the product of the two policies' NFAs
// (see [matcher]), for a path that the new one allows and the old one does not. Only names that
// the policies tell apart are tried, which are those that they spell and one [sample] for each
// overlap of wildcards, so the search ends and misses nothing. If "/a/*.key" is no longer denied,
// it tries "/a", then the sample of "*.key", and reports /a/x.key.

// walkPos is a state of the product automaton: a path, and the state of each policy there.
type walkPos struct {
	path string
	// grantTrie is the path's node in the trie of grants. It is nil once no grant lies below.
	grantTrie *grantNode
	from, to  pathState
	gained    abilities
}

// deniedBy reports whether the new policy denies the path and all under it, in a group that passes the test.
func (s walkPos) deniedBy(counts func(group int) bool) bool {
	return slices.ContainsFunc(s.to.matched, func(rule *Rule) bool {
		return rule.Effect == EffectDeny && counts(rule.Group) && (rule.IsLiteral() || !paths.Within(s.path, procDir) && s.path != "/")
	})
}

// fileWalk finds the files of the host with which to lets the command do more than from.
type fileWalk struct {
	*comparison
	left   budget
	queue  []walkPos
	common *commonRules
	// excepting holds the groups of to that have exceptions.
	excepting map[int]bool
	// patterned holds the groups that deny by a pattern, in from and in to.
	patterned [2]map[int]bool
	ids       map[*node]uint32
	// seen has the keys of the states visited where no grant lies below. It ends the cycles that "**" makes.
	seen map[string]bool
	// untried holds the names, of "**" and wildcards, that have yet to be followed from a state.
	untried        map[string][]string
	exceptionEdges map[*node]*exceptionEdges
	reported       map[fileCause]int
}

func compareFiles(c *comparison) {
	w := fileWalk{
		comparison: c, left: newBudget(len(c.from.Grants) + len(c.to.Grants) + len(c.from.Rules) + len(c.to.Rules)),
		common:    findCommonRules(c.from.rules, c.to.rules),
		excepting: map[int]bool{}, ids: map[*node]uint32{}, seen: map[string]bool{}, untried: map[string][]string{}, reported: map[fileCause]int{},
		exceptionEdges: map[*node]*exceptionEdges{}, patterned: [...]map[int]bool{c.from.patternedGroups(), c.to.patternedGroups()},
	}
	for _, rule := range c.to.Rules {
		w.excepting[rule.Group] = w.excepting[rule.Group] || rule.Effect == EffectExcept
	}
	root := &grantNode{}
	root.addGrants(c.from)
	root.addGrants(c.to)
	w.reach(walkPos{path: "/", grantTrie: root, from: c.from.pathStateAt("/"), to: c.to.pathStateAt("/")}, 0)
	for len(w.queue) > 0 && w.left >= 0 {
		here := w.queue[0]
		w.queue = w.queue[1:]
		w.expand(here)
	}
	if w.left < 0 && !maps.Equal(c.from.fileEntries(), c.to.fileEntries()) {
		c.reportUndecided(w.left, "files")
	}
}

// reach reports what is gained at a path and not at its parent, and queues the path unless nothing new can lie below.
func (w *fileWalk) reach(here walkPos, above abilities) {
	here.gained = here.to.abilities(here.path) &^ here.from.abilities(here.path)
	if here.gained&^above != 0 {
		w.report(here)
	}
	if here.grantTrie != nil && len(here.grantTrie.children) == 0 {
		here.grantTrie = nil
	}
	deniedForGood := here.deniedBy(func(group int) bool { return !w.excepting[group] })
	if deniedForGood || here.grantTrie == nil && len(here.to.grants) == 0 {
		return
	}
	if here.grantTrie == nil && len(here.from.loops)+len(here.to.loops) > 0 {
		key := w.key(here, func(*node) bool { return true })
		if w.seen[key] {
			return
		}
		w.seen[key] = true
	}
	w.queue = append(w.queue, here)
}

func (w *fileWalk) expand(here walkPos) {
	var own []string
	if here.grantTrie != nil {
		own = slices.AppendSeq(own, maps.Keys(here.grantTrie.children))
	}
	for _, n := range slices.Concat(here.from.active, here.to.active) {
		own = slices.AppendSeq(own, maps.Keys(n.literal))
	}
	slices.Sort(own)
	own = slices.Compact(own)
	for _, name := range own {
		w.follow(here, name)
	}
	if len(here.to.grants) == 0 || here.deniedBy(here.to.opensOnlyByName) {
		return
	}

	weakened := w.common.weakened(here)
	isOwn := func(name string) bool { _, found := slices.BinarySearch(own, name); return found }
	if slices.ContainsFunc(here.from.active, func(n *node) bool { return len(n.wild) > 0 }) {
		for _, name := range w.samples(here.from.active, here.to.state, weakened) {
			if !isOwn(name) {
				w.follow(here, name)
			}
		}
	}

	// The edges out of "**" lead to the same states from every path with this key, so each name is
	// tried once for the key. It stays untried where another edge takes it too, which alters the result.
	key := w.key(here, func(n *node) bool { return n.excepts != 0 && len(n.wild) > 0 }) + fmt.Sprint(weakened)
	names, known := w.untried[key]
	if !known {
		names = w.samples(here.from.loops, here.to.state, weakened)
	}
	w.untried[key] = slices.DeleteFunc(names, func(name string) bool {
		if !w.left.spend(1) || isOwn(name) {
			return false
		}
		w.follow(here, name)
		return !slices.ContainsFunc(here.to.active, func(n *node) bool { return len(n.follow(name, nil)) > 0 })
	})
}

func (w *fileWalk) follow(here walkPos, name string) {
	if !w.left.spend(1 + len(here.from.loops) + len(here.to.loops)) {
		return
	}
	next := walkPos{from: here.from.step(w.from, name), to: here.to.step(w.to, name)}
	if here.grantTrie != nil && here.grantTrie.children[name] != nil {
		next.grantTrie = here.grantTrie.children[name]
		name = next.grantTrie.name
	}
	if next.path = paths.Child(here.path, name); next.grantTrie != nil && next.grantTrie.startsGrant {
		next.from.grants, next.to.grants = w.from.grantsShowing(next.path), w.to.grantsShowing(next.path)
	}
	w.reach(next, here.gained)
}

func (s pathState) step(r *Resolved, name string) pathState {
	matched := len(s.matched)
	if s.state = r.rules.step(s.state, name); len(s.matched) > matched {
		s.state = normalized(s.state)
	}
	return s
}
