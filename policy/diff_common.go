package policy

import (
	"maps"
	"slices"
)

// commonRules tells which rules of the old policy the new one has too. Such a rule lets nothing be gained
// unless its group has a new exception, so the search need not try the names that it matches.
// Two policies that use the same presets differ in few of their rules.
type commonRules struct {
	// twin leads from a node of either policy to the other's node for the same pattern.
	twin map[*node]*node
	// becomes has for each old group the new one with the most of its rules.
	becomes map[int]int
	// changed has the groups with a change at a node or below: an old protection that is gone, or a new exception.
	changed map[*node]groupSet
}

func findCommonRules(from, to matcher) *commonRules {
	c := &commonRules{twin: map[*node]*node{}, becomes: map[int]int{}, changed: map[*node]groupSet{}}
	shared := map[[2]int]int{}
	c.pair(from.root, to.root, shared)
	c.pair(from.floating, to.floating, shared)
	for _, groups := range slices.SortedFunc(maps.Keys(shared), func(a, b [2]int) int { return slices.Compare(a[:], b[:]) }) {
		if best, found := c.becomes[groups[0]]; !found || shared[groups] > shared[[2]int{groups[0], best}] {
			c.becomes[groups[0]] = groups[1]
		}
	}
	for _, root := range []*node{from.root, from.floating} {
		c.noteChanges(root, func(old *Rule, others []*Rule) bool {
			return old.Effect != EffectExcept && old.Cause != PolicyFile && !slices.ContainsFunc(others, func(rule *Rule) bool { return c.same(old, rule) })
		})
	}
	for _, root := range []*node{to.root, to.floating} {
		c.noteChanges(root, c.isNewException)
	}
	return c
}

// pair finds the twins below two nodes, and counts the rules that each old and new group share.
func (c *commonRules) pair(from, to *node, shared map[[2]int]int) {
	if from == nil || to == nil {
		return
	}
	c.twin[from], c.twin[to] = to, from
	for _, old := range from.rules {
		for _, rule := range to.rules {
			if old.Effect == rule.Effect {
				shared[[2]int{old.Group, rule.Group}]++
			}
		}
	}
	for name, next := range from.literal {
		c.pair(next, to.literal[name], shared)
	}
	for name, next := range from.wildNamed {
		c.pair(next, to.wildNamed[name], shared)
	}
	c.pair(from.deep, to.deep, shared)
}

// same reports whether an old and a new rule for one pattern have the same effect.
func (c *commonRules) same(old, rule *Rule) bool {
	group, found := c.becomes[old.Group]
	return found && group == rule.Group && old.Effect == rule.Effect && old.Git == rule.Git && rule.Cause != PolicyFile
}

// isNewException reports whether a rule is an exception that, among olds, some group which became its own lacks.
func (c *commonRules) isNewException(rule *Rule, olds []*Rule) bool {
	if rule.Effect != EffectExcept {
		return false
	}
	for was, is := range c.becomes {
		if is == rule.Group && (state{matched: olds}).exception(was) == nil {
			return true
		}
	}
	return false
}

func (c *commonRules) noteChanges(n *node, isChange func(rule *Rule, twins []*Rule) bool) (groups groupSet) {
	var twins []*Rule
	if twin := c.twin[n]; twin != nil {
		twins = twin.rules
	}
	for _, rule := range n.rules {
		if isChange(rule, twins) {
			groups |= groupBit(rule.Group)
		}
	}
	for _, next := range n.edges {
		groups |= c.noteChanges(next, isChange)
	}
	if groups != 0 {
		c.changed[n] = groups
	}
	return groups
}

// weakened returns the old groups of which even a common rule may stop applying, under a name that no active node spells.
func (c *commonRules) weakened(here walkPos) (groups groupSet) {
	// Rules have other effects in /proc, and on sockets and devices.
	const plain = 1<<ReadOnly | 1<<ReadWrite
	if from, to := here.from.grantKinds(), here.to.grantKinds(); from != to && from != 0 && (from|to)&^plain != 0 {
		return ^groupSet(0)
	}
	var excepted groupSet
	for _, rule := range here.to.matched {
		if c.isNewException(rule, here.from.matched) {
			excepted |= groupBit(rule.Group)
		}
	}
	for _, n := range slices.Concat(here.to.loops, here.to.active) {
		switch {
		case !n.loops && len(n.wild) == 0:
		case here.from.has(c.twin[n]):
			excepted |= c.changed[n]
		default:
			excepted |= n.excepts
		}
	}
	for was, is := range c.becomes {
		if excepted&groupBit(is) != 0 {
			groups |= groupBit(was)
		}
	}
	return groups
}

func (s pathState) grantKinds() (kinds uint32) {
	for _, grant := range s.grants {
		kinds |= 1 << grant.Kind
	}
	return kinds
}
