package policy

import (
	"maps"
	"slices"

	"github.com/cordonc/cordonc/internal/base/paths"
)

// The files are compared by walking the host's paths breadth first, with the state of
// both policies' rules. A name matters only if a grant or a rule spells it, or if it
// is the sample of some wildcards, so the walk is finite and misses nothing.

// walkPos is a path that the walk has reached.
type walkPos struct {
	path string
	// fork is nil once no grant lies below.
	fork     *grantNode
	from, to pathState
	gained   abilities
}

// hiddenBy reports whether a deny of to, in one of some groups, covers all that is under the spot.
func (s walkPos) hiddenBy(counts func(group int) bool) bool {
	return slices.ContainsFunc(s.to.marks, func(rule *Rule) bool {
		return rule.Effect == EffectDeny && counts(rule.Group) && (rule.IsLiteral() || !paths.Within(s.path, procDir) && s.path != "/")
	})
}

// fileWalk finds the files of the host with which to lets the command do more than from.
type fileWalk struct {
	*comparison
	left  budget
	queue []walkPos
	// excepting holds the groups of to that have exceptions.
	excepting map[int]bool
	// patterned holds the groups that deny by a pattern, in from and in to.
	patterned [2]map[int]bool
	ids       map[*node]uint32
	// seen holds the states that were reached below the last fork.
	seen map[string]bool
	// untried holds the names, of "**" and wildcards, that have yet to be followed from a state.
	untried  map[string][]string
	openings map[*node]*openings
	reported map[fileCause]int
}

func compareFiles(c *comparison) {
	w := fileWalk{
		comparison: c, left: newBudget(len(c.from.Grants) + len(c.to.Grants) + len(c.from.Rules) + len(c.to.Rules)),
		excepting: map[int]bool{}, ids: map[*node]uint32{}, seen: map[string]bool{}, untried: map[string][]string{}, reported: map[fileCause]int{},
		openings: map[*node]*openings{}, patterned: [...]map[int]bool{c.from.patternedGroups(), c.to.patternedGroups()},
	}
	for _, rule := range c.to.Rules {
		w.excepting[rule.Group] = w.excepting[rule.Group] || rule.Effect == EffectExcept
	}
	root := &grantNode{}
	root.addGrants(c.from)
	root.addGrants(c.to)
	w.reach(walkPos{path: "/", fork: root, from: c.from.standingAt("/"), to: c.to.standingAt("/")}, 0)
	for len(w.queue) > 0 && w.left >= 0 {
		here := w.queue[0]
		w.queue = w.queue[1:]
		w.expand(here)
	}
	if w.left < 0 && !maps.Equal(c.from.fileEntries(), c.to.fileEntries()) {
		c.concede(w.left, "files")
	}
}

// reach reports what is gained at a spot and not above it, and queues the spot unless nothing new can lie below.
func (w *fileWalk) reach(here walkPos, above abilities) {
	here.gained = here.to.abilities(here.path) &^ here.from.abilities(here.path)
	if here.gained&^above != 0 {
		w.report(here)
	}
	if here.fork != nil && len(here.fork.children) == 0 {
		here.fork = nil
	}
	hiddenForGood := here.hiddenBy(func(group int) bool { return !w.excepting[group] })
	if hiddenForGood || here.fork == nil && len(here.to.grants) == 0 {
		return
	}
	if here.fork == nil && len(here.from.loops)+len(here.to.loops) > 0 {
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
	if here.fork != nil {
		own = slices.AppendSeq(own, maps.Keys(here.fork.children))
	}
	for _, n := range slices.Concat(here.from.fresh, here.to.fresh) {
		own = slices.AppendSeq(own, maps.Keys(n.literal))
	}
	slices.Sort(own)
	own = slices.Compact(own)
	for _, name := range own {
		w.follow(here, name)
	}
	if len(here.to.grants) == 0 || here.hiddenBy(here.to.opensOnlyByName) {
		return
	}

	isOwn := func(name string) bool { _, found := slices.BinarySearch(own, name); return found }
	if slices.ContainsFunc(here.from.fresh, func(n *node) bool { return len(n.wild) > 0 }) {
		for _, name := range w.samples(here.from.fresh, here.to.state) {
			if !isOwn(name) {
				w.follow(here, name)
			}
		}
	}

	// What "**" leads to is the same from every spot with this key, unless a name is spelled
	// there or some other wildcard gets in the way. So it is followed until once that is not so.
	key := w.key(here, func(n *node) bool { return n.excepts != 0 && len(n.wild) > 0 })
	names, known := w.untried[key]
	if !known {
		names = w.samples(here.from.loops, here.to.state)
	}
	w.untried[key] = slices.DeleteFunc(names, func(name string) bool {
		if !w.left.spend(1) || isOwn(name) {
			return false
		}
		w.follow(here, name)
		return !slices.ContainsFunc(here.to.fresh, func(n *node) bool { return len(n.follow(name, nil)) > 0 })
	})
}

func (w *fileWalk) follow(here walkPos, name string) {
	if !w.left.spend(1 + len(here.from.loops) + len(here.to.loops)) {
		return
	}
	next := walkPos{from: here.from.step(w.from, name), to: here.to.step(w.to, name)}
	if here.fork != nil && here.fork.children[name] != nil {
		next.fork = here.fork.children[name]
		name = next.fork.name
	}
	if next.path = paths.Child(here.path, name); next.fork != nil && next.fork.turns {
		next.from.grants, next.to.grants = w.from.grantsShowing(next.path), w.to.grantsShowing(next.path)
	}
	w.reach(next, here.gained)
}

func (s pathState) step(r *Resolved, name string) pathState {
	marks := len(s.marks)
	if s.state = r.rules.step(s.state, name); len(s.marks) > marks {
		s.state = essential(s.state)
	}
	return s
}
