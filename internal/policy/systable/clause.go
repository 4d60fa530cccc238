package systable

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// valueSpan is the values from min to max, both included.
type valueSpan struct{ min, max uint64 }

// clause is true where some bits of an argument lie in one of its sorted, disjoint spans.
type clause struct {
	ArgBits
	spans []valueSpan
}

// compare gives the order in which a tree tests arguments: by index, wide masks first.
func (b ArgBits) compare(other ArgBits) int {
	return cmp.Or(b.Index-other.Index, cmp.Compare(other.Mask, b.Mask))
}

// narrow keeps the values that also lie in one of some sorted, disjoint spans.
func (c *clause) narrow(others ...valueSpan) {
	var kept []valueSpan
	for _, span := range c.spans {
		for _, other := range others {
			from, exists := c.AtLeast(max(span.min, other.min))
			if to := min(span.max, other.max); exists && from <= to {
				kept = append(kept, valueSpan{from, to})
			}
		}
	}
	c.spans = kept
}

func allBut(value uint64) (spans []valueSpan) {
	if value > 0 {
		spans = append(spans, valueSpan{0, value - 1})
	}
	if value < math.MaxUint64 {
		spans = append(spans, valueSpan{value + 1, math.MaxUint64})
	}
	return spans
}

// widen restates a test of an argument's leading bits as ranges of the whole
// argument, so that masks of different lengths share one step of the tree.
func (c *clause) widen(width uint64) {
	if low := width &^ c.Mask; low&(low+1) == 0 {
		c.Mask = width
		for i := range c.spans {
			c.spans[i].max |= low
		}
	}
}

// clauses turns a rule's conditions into clauses on one call's arguments, less those that are always true.
func (r *resolver) clauses(rule sysrule.Rule, call string) (clauses []clause) {
	for _, condition := range rule.Args {
		c := r.clause(rule, call, condition)
		if at, found := slices.BinarySearchFunc(clauses, c.ArgBits, clause.compare); found {
			clauses[at].narrow(c.spans...)
		} else {
			clauses = slices.Insert(clauses, at, c)
		}
	}
	return slices.DeleteFunc(clauses, func(c clause) bool { return len(c.spans) == 1 && c.spans[0] == valueSpan{0, c.Mask} })
}

// clause works out one condition at the argument's true width.
func (r *resolver) clause(rule sysrule.Rule, call string, c sysrule.ArgCondition) clause {
	// A profile is taken as it is: other tools accept conditions that can never be true.
	report := func(problem diag.Diagnostic) {
		if !rule.FromProfile {
			r.problems.Add(problem)
		}
	}
	width, taken := syscalls.ArgMask(call, c.Index)
	if !taken && rule.Name == call {
		report(diag.Warningf(c.At, "%s has no argument %d, so its register may contain anything", call, c.Index).
			WithHint("arguments count from 0"))
	}
	number := func(value sysrule.Value) uint64 {
		n, err := Number(value, r.arch)
		if err != nil {
			r.problems.Add(diag.Errorf(c.At, "%v on %s", err, r.table.Arch))
		}
		if negative := n|width>>1 == math.MaxUint64; negative {
			return n & width
		}
		return n
	}
	mask := width
	if c.Mask != "" {
		mask &= number(c.Mask)
	}
	if mask == 0 {
		report(diag.Errorf(c.At, "the mask %s leaves no bit of argument %d of %s", c.Mask, c.Index, call))
	}
	exact := func(value sysrule.Value) uint64 {
		n := number(value)
		if n&^width != 0 {
			report(diag.Errorf(c.At, "%s does not fit argument %d of %s, which has %d bits", value, c.Index, call, bits.Len64(width)))
		} else if n&^mask != 0 {
			report(diag.Errorf(c.At, "%s has bits outside the mask %s", value, c.Mask))
		}
		return n
	}

	result := clause{ArgBits: ArgBits{Index: c.Index, Mask: mask}, spans: []valueSpan{{0, mask}}}
	if c.Equals != "" {
		n := exact(c.Equals)
		result.narrow(valueSpan{n, n})
	}
	if c.NotEquals != "" {
		result.narrow(allBut(exact(c.NotEquals))...)
	}
	if c.Min != "" {
		result.narrow(valueSpan{number(c.Min), math.MaxUint64})
	}
	if c.Max != "" {
		result.narrow(valueSpan{0, number(c.Max)})
	}
	result.widen(width)
	return result
}

// satisfiable reports whether some arguments may meet every clause. Between masks on
// one argument it compares the clauses of a single span, which keeps the work small.
func satisfiable(clauses []clause) bool {
	var ranges ArgRanges
	for _, c := range clauses {
		if len(c.spans) == 0 {
			return false
		} else if len(c.spans) == 1 {
			ranges = append(ranges, ArgRange{ArgBits: c.ArgBits, Min: c.spans[0].min, Max: c.spans[0].max})
		}
	}
	_, possible := ranges.Example()
	return possible
}
