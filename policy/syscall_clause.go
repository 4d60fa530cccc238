package policy

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/syscalls"
)

// valueSpan is the values from min to max, both included.
type valueSpan struct{ min, max uint64 }

// clause holds where some bits of an argument lie in one of its sorted, disjoint spans.
type clause struct {
	ArgBits
	spans []valueSpan
}

// compare gives the order in which a tree tests arguments: by index, wide masks first.
func (b ArgBits) compare(other ArgBits) int {
	return cmp.Or(b.Index-other.Index, cmp.Compare(other.Mask, b.Mask))
}

// keep narrows the clause to the values from low to high.
func (c *clause) keep(low, high uint64) {
	var kept []valueSpan
	for _, span := range c.spans {
		from, exists := c.AtLeast(max(span.min, low))
		if to := min(span.max, high); exists && from <= to {
			kept = append(kept, valueSpan{from, to})
		}
	}
	c.spans = kept
}

// drop takes one value out of the clause.
func (c *clause) drop(value uint64) {
	below, above := *c, *c
	below.keep(0, value-1)
	above.keep(value+1, math.MaxUint64)
	switch value {
	case 0:
		c.spans = above.spans
	case math.MaxUint64:
		c.spans = below.spans
	default:
		c.spans = append(below.spans, above.spans...)
	}
}

// clauses turns a rule's conditions into clauses on one call's arguments, at their true widths.
func (r *syscallResolver) clauses(rule SyscallRule, call string) (clauses []clause) {
	// A profile is taken as it is: other tools accept conditions that can never hold.
	report := func(problem diag.Diagnostic) {
		if !rule.FromProfile {
			r.problems.Add(problem)
		}
	}
	for _, c := range rule.Args {
		width, taken := syscalls.ArgMask(call, c.Index)
		if !taken && rule.Name == call {
			report(diag.Warningf(c.At, "%s has no argument %d, so its register may hold anything", call, c.Index).
				WithHint("arguments count from 0"))
		}
		number := func(value SyscallValue) uint64 {
			n, err := value.number(r.arch)
			if err != nil {
				r.problems.Add(diag.Errorf(c.At, "%v on %s", err, r.table.Arch))
			}
			if negative := n|width>>1 == math.MaxUint64; negative {
				return n & width
			}
			return n
		}
		on := ArgBits{Index: c.Index, Mask: width}
		if c.Mask != "" {
			on.Mask &= number(c.Mask)
		}
		exact := func(value SyscallValue) uint64 {
			n := number(value)
			if n&^width != 0 {
				report(diag.Errorf(c.At, "%s does not fit argument %d of %s, which has %d bits", value, c.Index, call, bits.Len64(width)))
			} else if n&^on.Mask != 0 {
				report(diag.Errorf(c.At, "%s has bits outside the mask %s", value, c.Mask))
			}
			return n
		}
		if on.Mask == 0 {
			report(diag.Errorf(c.At, "the mask %s leaves no bit of argument %d of %s", c.Mask, c.Index, call))
		}

		at, found := slices.BinarySearchFunc(clauses, on, func(c clause, on ArgBits) int { return c.compare(on) })
		if !found {
			clauses = slices.Insert(clauses, at, clause{ArgBits: on, spans: []valueSpan{{0, on.Mask}}})
		}
		narrowed := &clauses[at]
		if c.Equals != "" {
			n := exact(c.Equals)
			narrowed.keep(n, n)
		}
		if c.NotEquals != "" {
			narrowed.drop(exact(c.NotEquals))
		}
		if c.Min != "" {
			narrowed.keep(number(c.Min), math.MaxUint64)
		}
		if c.Max != "" {
			narrowed.keep(0, number(c.Max))
		}
	}
	return slices.DeleteFunc(clauses, func(c clause) bool { return len(c.spans) == 1 && c.spans[0] == valueSpan{0, c.Mask} })
}
