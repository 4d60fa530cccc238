package policy

import (
	"maps"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/paths"
)

// matcher is a trie of every rule's pattern, with one edge for each name of a path. It is run as an
// NFA (a nondeterministic automaton): a [state] is the set of nodes that the path so far can reach.
// With /a/*.key and /a/**/id, the state after /a has the node of "a" and that of "**". The name
// x.key then matches the first rule, while the node of "**" stays and waits for an "id". A step
// costs about the same however many rules there are.
type matcher struct {
	// fold gives equal text for names that a rule must not tell apart.
	fold func(string) string
	root *node
	// floating holds the patterns that start with "**/". It joins in at each grant that the user made.
	floating *node
}

type node struct {
	literal map[string]*node
	// wild has the edges with a "*", by the text around the stars: {"id_", ".pub"} for "id_*.pub".
	// shapes lists the lengths of those texts, so a name takes one map lookup for each shape.
	wild   map[affixes][]wildEdge
	shapes []affixShape
	// wildNamed holds the same edges by their whole name. mostEdges is the length of the longest list in wild.
	wildNamed map[string]*node
	mostEdges int
	// deep is the child for "**". Such a node loops: it has an edge to itself for every name.
	deep  *node
	loops bool
	// holdsRules marks the "**" of a directory of lint rules. Every run reads all of it, so a shallow search does too.
	holdsRules bool
	// floats marks a directory that the user granted, and floatsHere a file.
	floats, floatsHere bool
	// irregular is true if some literal edge may be spelled otherwise on disk.
	irregular bool

	rules []*Rule
	// protects and excepts are the groups that have such rules here or below.
	protects, excepts groupSet
}

type (
	affixes  struct{ prefix, suffix string }
	wildEdge struct {
		name string
		to   *node
	}
)

// affixShape stands for all affixes of the same lengths.
type affixShape struct {
	prefix, suffix int
	// hashes has the bit of each. It is a Bloom filter, which spares most names the map lookup.
	hashes uint64
}

// bit hashes the outermost bytes.
func (a affixes) bit() uint64 {
	var hash byte
	if a.prefix != "" {
		hash = a.prefix[0]
	}
	if a.suffix != "" {
		hash += 3 * a.suffix[len(a.suffix)-1]
	}
	return 1 << (hash % 64)
}

// groupSet has a bit for each group of rules. Late groups share the last bit.
type groupSet uint64

const sharedGroups groupSet = 1 << 63

func groupBit(group int) groupSet { return 1 << min(group, 63) }

func newMatcher(fold func(string) string) matcher {
	return matcher{fold: fold, root: &node{}, floating: &node{loops: true}}
}

func (m matcher) add(rule *Rule) {
	note := func(n *node) {
		if rule.Effect == EffectExcept {
			n.excepts |= groupBit(rule.Group)
		} else {
			n.protects |= groupBit(rule.Group)
		}
	}
	at := m.root
	if rule.Floats {
		at = m.floating
	}
	note(at)
	for _, name := range paths.Split(rule.Anchor) {
		at = at.literalChild(m.fold(name))
		note(at)
	}
	for _, name := range rule.Pattern {
		at = at.patternChild(m.fold(name))
		at.holdsRules = at.holdsRules || at.loops && rule.Reserved && !rule.Floats
		note(at)
	}
	at.rules = append(at.rules, rule)
}

// float makes the floating patterns apply under a path, or to its own name if it is a file.
func (m matcher) float(path string, isFile bool) {
	at := m.root
	for _, name := range paths.Split(path) {
		at = at.literalChild(m.fold(name))
	}
	at.floats, at.floatsHere = !isFile, isFile
}

func (n *node) literalChild(name string) *node {
	child := n.literal[name]
	if child == nil {
		if child = (&node{}); n.literal == nil {
			n.literal = map[string]*node{}
		}
		n.literal[name], n.irregular = child, n.irregular || !isASCII(name)
	}
	return child
}

func (n *node) patternChild(name string) *node {
	firstStar := strings.IndexByte(name, '*')
	switch {
	case firstStar < 0:
		return n.literalChild(name)
	case name == anyDepth && n.loops:
		return n
	case name == anyDepth:
		if n.deep == nil {
			n.deep = &node{loops: true}
		}
		return n.deep
	}
	ends := affixes{name[:firstStar], name[strings.LastIndexByte(name, '*')+1:]}
	if known := n.wildNamed[name]; known != nil {
		return known
	}
	if n.wild == nil {
		n.wild, n.wildNamed = map[affixes][]wildEdge{}, map[string]*node{}
	}
	shape := slices.IndexFunc(n.shapes, func(s affixShape) bool { return s.prefix == len(ends.prefix) && s.suffix == len(ends.suffix) })
	if shape < 0 {
		shape, n.shapes = len(n.shapes), append(n.shapes, affixShape{prefix: len(ends.prefix), suffix: len(ends.suffix)})
	}
	n.shapes[shape].hashes |= ends.bit()
	edge := wildEdge{name: name, to: &node{}}
	n.wild[ends] = append(n.wild[ends], edge)
	n.wildNamed[name], n.mostEdges = edge.to, max(n.mostEdges, len(n.wild[ends]))
	return edge.to
}

// follow appends the nodes that a folded name leads to.
func (n *node) follow(name string, reached []*node) []*node {
	if next := n.literal[name]; next != nil {
		reached = append(reached, next)
	}
	for _, shape := range n.shapes {
		end := len(name) - shape.suffix
		if end < shape.prefix {
			continue
		}
		ends := affixes{name[:shape.prefix], name[end:]}
		if shape.hashes&ends.bit() == 0 {
			continue
		}
		for _, edge := range n.wild[ends] {
			if paths.MatchName(edge.name, name) {
				reached = append(reached, edge.to)
			}
		}
	}
	return reached
}

// edges yields each child in a fixed order, with the name that leads to it as a pattern spells it.
func (n *node) edges(yield func(string, *node) bool) {
	if n.literal == nil && n.wildNamed == nil && n.deep == nil {
		return // Most nodes are leaves.
	}
	all := maps.Clone(n.literal)
	if all == nil {
		all = map[string]*node{}
	}
	maps.Copy(all, n.wildNamed)
	if n.deep != nil {
		all[anyDepth] = n.deep
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if !yield(name, all[name]) {
			return
		}
	}
}

// state is the set of NFA nodes that a path reaches.
type state struct {
	// loops are the nodes of "**", which stay in every later state. active are those that the last name led to.
	loops, active []*node
	// matched are the rules that matched at this path or above.
	matched []*Rule
}

// at returns the state after a clean absolute path.
func (m matcher) at(path string) state {
	s := m.enter(state{}, m.root)
	for name := range strings.SplitSeq(path, "/") {
		if name != "" {
			s = m.step(s, name)
		}
	}
	return s
}

func (m matcher) step(s state, name string) state {
	if len(s.loops)+len(s.active) == 0 {
		return state{matched: s.matched}
	}
	name = m.fold(name)
	var buffer [4]*node
	reached := buffer[:0]
	for _, n := range s.loops {
		reached = n.follow(name, reached)
	}
	for _, n := range s.active {
		reached = n.follow(name, reached)
	}
	return m.enterAll(s, name, reached)
}

// enterAll returns the state after a folded name, given the nodes that it leads to from those of s.
func (m matcher) enterAll(s state, name string, reached []*node) state {
	if slices.ContainsFunc(reached, func(n *node) bool { return n.floatsHere }) {
		reached = m.floating.follow(name, reached)
	}
	next := state{loops: s.loops, matched: s.matched}
	for _, n := range reached {
		next = m.enter(next, n)
	}
	return next
}

// enter adds a node to a state, and what it reaches without a name (its epsilon closure).
// States share storage, so nothing is appended in place.
func (m matcher) enter(s state, n *node) state {
	switch {
	case s.has(n):
		return s
	case n.loops:
		s.loops = append(slices.Clip(s.loops), n)
	default:
		s.active = append(slices.Clip(s.active), n)
	}
	if len(n.rules) > 0 && !slices.Contains(s.matched, n.rules[0]) {
		s.matched = append(slices.Clip(s.matched), n.rules...)
	}
	if n.deep != nil {
		s = m.enter(s, n.deep)
	}
	if n.floats {
		s = m.enter(s, m.floating)
	}
	return s
}

// exception returns the exception that has matched for a group, or nil.
func (s state) exception(group int) *Rule {
	for _, rule := range s.matched {
		if rule.Effect == EffectExcept && rule.Group == group {
			return rule
		}
	}
	return nil
}

// effective returns the first rule with the effect that has matched and has no exception, or nil.
func (s state) effective(effect Effect) *Rule {
	for _, rule := range s.matched {
		if rule.Effect == effect && s.exception(rule.Group) == nil {
			return rule
		}
	}
	return nil
}

// eachPendingRule calls visit with each rule that could still match below the nodes, and what is left of its pattern.
func eachPendingRule(nodes []*node, visit func(rule *Rule, rest []string)) {
	var descend func(n *node, rest []string)
	descend = func(n *node, rest []string) {
		for name, next := range n.edges {
			longer := append(slices.Clip(rest), name)
			for _, rule := range next.rules {
				visit(rule, longer)
			}
			descend(next, longer)
		}
	}
	for _, n := range nodes {
		if n.loops {
			descend(n, []string{anyDepth})
		} else {
			descend(n, nil)
		}
	}
}

func (s state) has(n *node) bool { return slices.Contains(s.loops, n) || slices.Contains(s.active, n) }
