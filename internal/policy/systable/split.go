package systable

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"sort"
)

// Overlapping conditions can need a number of cases that is exponential in theirs.
const (
	maxSyscallCases = 1 << 16
	maxSplitSteps   = 1 << 22
	maxExampleSteps = 1 << 26
)

// layer is the part that a rule plays for a call. In each, the first match counts.
type layer uint8

const (
	// written is the policy's rules, strongest first, and then its default.
	written layer = iota
	// lifting is the rules that allow the call by its own name.
	lifting
	// guarding is the denials that apply unless they are lifted.
	guarding
	layers
)

// callTest is a rule as it applies to one call.
type callTest struct {
	layer layer
	// clauses are sorted by their bits, and no two have the same.
	clauses []clause
	leaf    *Tree
}

// judge says what happens to a call, given the first match in each layer.
func judge(matched [layers]*Tree) *Tree {
	switch own := matched[written]; {
	case own.Outcome.Action.Blocks() || matched[guarding] == nil:
		return own
	case matched[lifting] == nil:
		return matched[guarding]
	case matched[lifting].Outcome.Action == own.Outcome.Action:
		return matched[lifting]
	default:
		return own
	}
}

// openTest is a test that can still match, and how many of its clauses have been true.
type openTest struct{ index, held int32 }

// splitter turns the overlapping tests of a call into a tree of disjoint cases.
type splitter struct {
	tests []callTest
	trees map[string]*Tree
	cases map[*Tree]int
	steps int
}

// splitIntoCases returns the tree, and false if it outgrows the limits.
func splitIntoCases(tests []callTest) (*Tree, bool) {
	if tooManyMasks(tests) {
		return nil, false
	}
	s := splitter{tests: tests}
	var all candidates
	for i, test := range tests {
		if !slices.ContainsFunc(test.clauses, func(c clause) bool { return len(c.spans) == 0 }) {
			s.admit(&all, openTest{index: int32(i)})
		}
	}
	tree := s.split(all)
	return tree, s.steps <= maxSplitSteps && s.cases[tree] <= maxSyscallCases
}

// tooManyMasks reports whether finding an example could take too many steps: a range under
// a mask is up to two patterns a bit, and those of the masks on one argument multiply.
func tooManyMasks(tests []callTest) bool {
	var seen []ArgBits
	steps := Args{1, 1, 1, 1, 1, 1}
	for _, test := range tests {
		for _, c := range test.clauses {
			if !slices.Contains(seen, c.ArgBits) {
				seen = append(seen, c.ArgBits)
				steps[c.Index] *= uint64(max(2*bits.OnesCount64(c.Mask)-2, 1))
			}
			if steps[c.Index] > maxExampleSteps {
				return true
			}
		}
	}
	return false
}

// candidates is the tests that can decide in some part of the arguments' space.
type candidates struct {
	open    []openTest
	matched [layers]*Tree
}

// admit adds a test, unless an earlier one makes it moot.
func (s *splitter) admit(c *candidates, p openTest) {
	s.steps++
	m := s.tests[p.index]
	if c.matched[m.layer] != nil {
		return
	}
	c.open = append(c.open, p)
	if int(p.held) == len(m.clauses) {
		c.matched[m.layer] = m.leaf
	}
}

// next returns the clause that a test waits for, if any.
func (s *splitter) next(p openTest) (clause, bool) {
	if clauses := s.tests[p.index].clauses; int(p.held) < len(clauses) {
		return clauses[p.held], true
	}
	return clause{}, false
}

func (s *splitter) split(c candidates) *Tree {
	var on ArgBits
	for _, p := range c.open {
		if next, waits := s.next(p); waits && (on.Mask == 0 || next.compare(on) < 0) {
			on = next.ArgBits
		}
	}
	if on.Mask == 0 || s.steps > maxSplitSteps {
		return judge([layers]*Tree{cmp.Or(c.matched[written], &Tree{}), c.matched[lifting], c.matched[guarding]})
	}
	var key []byte
	for _, p := range c.open {
		key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(p.index)), uint64(p.held))
	}
	if s.trees == nil {
		s.trees, s.cases = map[string]*Tree{}, map[*Tree]int{}
	}
	if s.trees[string(key)] == nil {
		s.trees[string(key)] = s.branch(c, on)
	}
	return s.trees[string(key)]
}

// branch cuts the values of on wherever a clause starts or stops being true.
func (s *splitter) branch(c candidates, on ArgBits) *Tree {
	starts := []Branch{{}}
	for _, p := range c.open {
		if next, _ := s.next(p); next.ArgBits == on {
			for _, span := range next.spans {
				end, _ := on.After(span.max)
				starts = append(starts, Branch{From: span.min}, Branch{From: end})
			}
		}
	}
	slices.SortFunc(starts, func(a, b Branch) int { return cmp.Compare(a.From, b.From) })
	starts = slices.Compact(starts)

	parts := make([]candidates, len(starts))
	for _, p := range c.open {
		spans := []valueSpan{{0, on.Mask}}
		if next, _ := s.next(p); next.ArgBits == on {
			spans, p.held = next.spans, p.held+1
		}
		for _, span := range spans {
			i := sort.Search(len(starts), func(i int) bool { return starts[i].From >= span.min })
			for ; i < len(starts) && starts[i].From <= span.max && s.steps <= maxSplitSteps; i++ {
				s.admit(&parts[i], p)
			}
		}
	}

	tree := branchOn(on, starts, func(i int) *Tree { return s.split(parts[i]) })
	count := 0
	for _, branch := range tree.Branches {
		count = min(count+max(s.cases[branch.Then], 1), maxSyscallCases+1)
	}
	s.cases[tree] = count
	return tree
}
