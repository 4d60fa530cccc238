package seccomp

import (
	"cmp"
	"math"
	"slices"

	"github.com/cordonc/cordonc/internal/policy/systable"
)

const (
	// sizeCost is what one more instruction in the program costs, in the unit of
	// one more instruction executed for a value of weight 1.
	sizeCost = 2
	// maxChain is the most equality tests that are tried in a row.
	maxChain = 4
	// maxPlanned is the most spans for which the best tree is worked out, which
	// takes cubic time. A longer list is first halved by weight.
	maxPlanned = 128
)

// span sends the values from its own up to the next span's to one node.
type span struct {
	from   uint32
	then   *node
	weight int
}

// spans covers every value, in order. Neighbours lead to different nodes.
type spans []span

func (s *spans) add(from uint32, then *node, weight int) {
	if last := len(*s) - 1; last >= 0 && (*s)[last].then == then {
		(*s)[last].weight += weight
		return
	}
	*s = append(*s, span{from: from, then: then, weight: weight})
}

// single reports whether a span contains just one of the values that the mask lets through.
func (s spans) single(i int, mask uint32) bool {
	after, exists := systable.ArgBits{Mask: uint64(mask)}.After(uint64(s[i].from))
	return !exists || i+1 < len(s) && after == uint64(s[i+1].from)
}

// search returns the tests that lead the accumulator's value to its span's node.
func (g graph) search(s spans, mask uint32, onNumber bool) *node {
	p := planner{graph: g, spans: s, onNumber: onNumber, before: make([]int, len(s)+1), single: make([]bool, len(s))}
	for i := range s {
		p.before[i+1], p.single[i] = p.before[i]+s[i].weight, s.single(i, mask)
	}
	return p.halve(0, len(s))
}

// planner finds the tree of tests that executes the fewest instructions, by weight.
// Its methods work on the spans from lo up to hi, hi excluded.
type planner struct {
	graph    graph
	spans    spans
	onNumber bool
	// before[i] is the weight of the spans before i.
	before []int
	single []bool
}

// plan is the best way to tell some spans apart: a test at the start of the span
// cut or, if cut is 0, a chain of equality tests that ends in the node rest.
type plan struct {
	cost, cut int
	rest      *node
}

func (p planner) fork(cut int, below, from *node) *node {
	return p.graph.node(node{code: opAtLeast, k: p.spans[cut].from, yes: from, no: below, onNumber: p.onNumber})
}

func (p planner) halve(lo, hi int) *node {
	if hi-lo <= maxPlanned {
		return p.best(lo, hi)
	}
	cut, _ := slices.BinarySearch(p.before, (p.before[lo]+p.before[hi])/2)
	cut = min(max(cut, lo+1), hi-1)
	return p.fork(cut, p.halve(lo, cut), p.halve(cut, hi))
}

func (p planner) best(first, end int) *node {
	count := end - first
	plans := make([]plan, count*count)
	planFor := func(lo, hi int) *plan { return &plans[(lo-first)*count+hi-1-first] }
	for length := 1; length <= count; length++ {
		for lo, hi := first, first+length; hi <= end; lo, hi = lo+1, hi+1 {
			best, test := p.bestChain(lo, hi), p.before[hi]-p.before[lo]+sizeCost
			for cut := lo + 1; cut < hi; cut++ {
				if cost := test + planFor(lo, cut).cost + planFor(cut, hi).cost; cost < best.cost {
					best = plan{cost: cost, cut: cut}
				}
			}
			*planFor(lo, hi) = best
		}
	}
	var build func(lo, hi int) *node
	build = func(lo, hi int) *node {
		best := planFor(lo, hi)
		if best.cut != 0 {
			return p.fork(best.cut, build(lo, best.cut), build(best.cut, hi))
		}
		next := best.rest
		chain, _ := p.chain(lo, hi, best.rest)
		for _, s := range slices.Backward(chain) {
			next = p.graph.node(node{code: opEqual, k: s.from, yes: s.then, no: next, onNumber: p.onNumber})
		}
		return next
	}
	return build(first, end)
}

// bestChain prices picking single values out by equality: one test each, where ranges take two.
func (p planner) bestChain(lo, hi int) plan {
	best := plan{cost: math.MaxInt}
	if hi-lo > 2*maxChain+1 {
		return best
	}
	for _, rest := range p.spans[lo:min(lo+3, hi)] {
		chain, possible := p.chain(lo, hi, rest.then)
		cost, weight := 0, p.before[hi]-p.before[lo]
		for _, s := range chain {
			cost, weight = cost+weight+sizeCost, weight-s.weight
		}
		if possible && cost < best.cost {
			best = plan{cost: cost, rest: rest.then}
		}
	}
	return best
}

// chain returns the spans that do not lead to rest, heaviest first, if they are a few single values.
func (p planner) chain(lo, hi int, rest *node) (chain spans, possible bool) {
	for i := lo; i < hi; i++ {
		if p.spans[i].then == rest {
			continue
		}
		if !p.single[i] || len(chain) == maxChain {
			return nil, false
		}
		chain = append(chain, p.spans[i])
	}
	slices.SortStableFunc(chain, func(a, b span) int { return cmp.Compare(b.weight, a.weight) })
	return chain, true
}
