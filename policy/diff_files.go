package policy

import (
	"maps"
	"path"
	"slices"

	"github.com/cordonc/cordonc/diag"
)

// The files are compared by walking the host's paths breadth first, with the state of
// both policies' rules. A name matters only if a grant or a rule spells it, or if it
// is the sample of some wildcards, so the walk is finite and misses nothing.

// abilities is a set of things that a command can do with a file of the host.
type abilities uint8

const (
	mayRead abilities = 1 << iota
	mayWrite
	mayDial
	mayDrive
)

// fork is a path of the host on the way to one where the grants that show it change.
type fork struct {
	children map[string]*fork
	name     string
	// turns is true if they change here.
	turns bool
}

func (f *fork) add(r *Resolved, hostPath string) {
	for _, name := range components(hostPath) {
		key := r.rules.fold(name)
		if f.children[key] == nil {
			if f.children == nil {
				f.children = map[string]*fork{}
			}
			f.children[key] = &fork{name: name}
		}
		f = f.children[key]
	}
	f.turns = true
}

func (f *fork) addGrants(r *Resolved) {
	for _, grant := range r.Grants {
		f.add(r, grant.Path)
		if grant.Renames() {
			f.add(r, grant.Source)
		}
		if grant.Kind == FreshDev {
			for _, name := range standardDevices {
				f.add(r, child(devDir, name))
			}
		}
		if len(r.mountsOf) == 0 {
			continue
		}
		// A grant inside a mount covers a part of the mount's source.
		if above := r.Above(grant.Path); above != nil && above.Renames() {
			_, spelled := r.enclosing(parent(grant.Path))
			f.add(r, Rebase(grant.Path, spelled, above.Source))
		}
	}
}

// standing is how one policy stands to a path of the host.
type standing struct {
	// grants show the path, each under a name of its own.
	grants []*Mount
	state
}

// grantsShowing takes a sandbox's own /proc and standard devices for the host's, since rules can hide them.
func (r *Resolved) grantsShowing(hostPath string) (grants []*Mount) {
	for _, name := range r.Names(hostPath) {
		grant, _ := r.enclosing(name)
		grants = append(grants, grant)
	}
	if Within(hostPath, procDir) || isStandardDevice(hostPath) {
		if grant, _ := r.enclosing(hostPath); grant != nil && (grant.Kind == FreshProc || grant.Kind == FreshDev) {
			grants = append(grants, grant)
		}
	}
	return grants
}

// through returns the view of a path through one grant, and what that lets the command do.
func (s standing) through(grant *Mount, hostPath string) (View, abilities) {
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

func (s standing) abilities(hostPath string) (all abilities) {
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

func (r *Resolved) standingAt(hostPath string) standing {
	return standing{r.grantsShowing(hostPath), essential(r.rules.at(hostPath))}
}

// spot is a path that the walk has reached.
type spot struct {
	path string
	// fork is nil once no grant lies below.
	fork     *fork
	from, to standing
	gained   abilities
}

// fileWalk finds the files of the host with which to lets the command do more than from.
type fileWalk struct {
	*comparison
	left  budget
	queue []spot
	// excepting holds the groups of to that have exceptions.
	excepting map[int]bool
	ids       map[*node]uint32
	// seen holds the states that were reached below the last fork.
	seen map[string]bool
	// untried holds the names, of "**" and wildcards, that have yet to be followed from a state.
	untried  map[string][]string
	reported map[fileCause]int
}

// fileCause is equal for the files that one change stands for.
type fileCause struct {
	fromAt, toAt diag.Range
	gained       abilities
	// grant tells apart the entries of one place, such as those that a function returns.
	grant, rule string
}

func compareFiles(c *comparison) {
	w := fileWalk{
		comparison: c, left: newBudget(len(c.from.Grants) + len(c.to.Grants) + len(c.from.Rules) + len(c.to.Rules)),
		excepting: map[int]bool{}, ids: map[*node]uint32{}, seen: map[string]bool{}, untried: map[string][]string{}, reported: map[fileCause]int{},
	}
	for _, rule := range c.to.Rules {
		w.excepting[rule.Group] = w.excepting[rule.Group] || rule.Effect == Except
	}
	root := &fork{}
	root.addGrants(c.from)
	root.addGrants(c.to)
	w.reach(spot{path: "/", fork: root, from: c.from.standingAt("/"), to: c.to.standingAt("/")}, 0)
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
func (w *fileWalk) reach(here spot, above abilities) {
	here.gained = here.to.abilities(here.path) &^ here.from.abilities(here.path)
	if here.gained&^above != 0 {
		w.report(here)
	}
	if here.fork != nil && len(here.fork.children) == 0 {
		here.fork = nil
	}
	hiddenForGood := slices.ContainsFunc(here.to.marks, func(rule *Rule) bool {
		return rule.Effect == Hide && !w.excepting[rule.Group] && (rule.IsLiteral() || !Within(here.path, procDir) && here.path != "/")
	})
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

func (w *fileWalk) expand(here spot) {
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
	if len(here.to.grants) == 0 {
		return
	}

	// Any other name leads to the same state from every spot with this key, so it is followed from one.
	key := w.key(here, func(n *node) bool { return len(n.wild) > 0 })
	names, known := w.untried[key]
	if !known {
		names = w.samples(here)
	}
	w.untried[key] = slices.DeleteFunc(names, func(name string) bool {
		_, taken := slices.BinarySearch(own, name)
		if w.left.spend(1) && !taken {
			w.follow(here, name)
		}
		return !taken
	})
}

func (w *fileWalk) follow(here spot, name string) {
	if !w.left.spend(1 + len(here.from.loops) + len(here.to.loops)) {
		return
	}
	next := spot{from: here.from.step(w.from, name), to: here.to.step(w.to, name)}
	if here.fork != nil && here.fork.children[name] != nil {
		next.fork = here.fork.children[name]
		name = next.fork.name
	}
	if next.path = child(here.path, name); next.fork != nil && next.fork.turns {
		next.from.grants, next.to.grants = w.from.grantsShowing(next.path), w.to.grantsShowing(next.path)
	}
	w.reach(next, here.gained)
}

func (s standing) step(r *Resolved, name string) standing {
	marks := len(s.marks)
	if s.state = r.rules.step(s.state, name); len(s.marks) > marks {
		s.state = essential(s.state)
	}
	return s
}

func (w *fileWalk) report(here spot) {
	cause := fileCause{gained: here.gained}
	var allowing View
	for _, grant := range here.to.grants {
		if view, some := here.to.through(grant, here.path); some&here.gained != 0 && view.Access > allowing.Access {
			allowing = view
		}
	}
	cause.toAt, cause.grant = allowing.Grant.At, allowing.Grant.Path
	if covering, _ := w.from.enclosing(here.path); covering != nil && covering.Origin != FromBaseline {
		cause.fromAt = covering.At
	}
	for _, grant := range here.from.grants {
		view, _ := here.from.through(grant, here.path)
		if _, unruled := (standing{}).through(grant, here.path); view.Rule != nil && unruled&here.gained != 0 {
			cause.fromAt, cause.rule, cause.grant = view.Rule.Entry.At, view.Rule.String(), ""
			if allowing.Exception != nil {
				cause.toAt = allowing.Exception.Entry.At
			}
		}
	}
	key, example := cause, w.example(here)
	if key.rule == "" && allowing.Grant.Origin == FromBaseline && key.fromAt.File == nil {
		key = fileCause{gained: here.gained}
	}
	if index, known := w.reported[key]; known {
		if key.rule == "" && key.grant == "" {
			w.changes[index].More++
		}
		return
	}
	w.reported[key] = len(w.changes)

	verb, action := "read", Reading
	switch {
	case here.gained&mayDial != 0:
		verb, action = "connect to the socket", Connecting
	case here.gained&mayDrive != 0:
		verb, action = "use the device", Writing
	case here.gained == mayWrite:
		verb, action = "write", Writing
	case here.gained&mayWrite != 0:
		verb, action = "read and write", Writing
	}
	shown := w.shorten(example)
	if grant := allowing.Grant; grant.Renames() && Within(example, grant.Source) {
		shown += ", as " + w.shorten(Rebase(example, grant.Source, grant.Path))
	}
	w.gain(cause.fromAt, cause.toAt, "%s %s", verb, shown).Witness = Question{action, Path{Text: example}}
}

// example spells a spot's path so that the gain still holds.
func (w *fileWalk) example(here spot) (spelled string) {
	for spelled = range spellings(here.path, "example", "x") {
		if spelled == here.path || path.Clean(spelled) == spelled &&
			w.to.standingAt(spelled).abilities(spelled)&^w.from.standingAt(spelled).abilities(spelled) == here.gained {
			break
		}
	}
	return spelled
}
