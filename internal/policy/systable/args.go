package systable

import (
	"fmt"
	"iter"
	"math"
	"math/bits"

	"github.com/cordonc/cordonc/internal/syscalls"
)

// Args is the argument registers of a call.
type Args [syscalls.MaxArgs]uint64

// ArgBits is some bits of one argument. Its values are the argument with all other bits cleared.
type ArgBits struct {
	Index int
	Mask  uint64
}

// After returns the lowest value above v, and false if there is none.
func (b ArgBits) After(v uint64) (uint64, bool) {
	// A bit outside the mask puts v above every value that shares its higher bits.
	v |= 1<<bits.Len64(v&^b.Mask) - 1
	next := ((v | ^b.Mask) + 1) & b.Mask
	return next, next != 0
}

// AtLeast returns the lowest value that is not below v, and false if there is none.
func (b ArgBits) AtLeast(v uint64) (uint64, bool) {
	if v&^b.Mask == 0 {
		return v, true
	}
	return b.After(v)
}

// ArgRange is true where some bits of an argument lie between two of their values, both included.
type ArgRange struct {
	ArgBits
	Min, Max uint64
}

func (r ArgRange) String() string {
	subject := fmt.Sprintf("arg%d", r.Index)
	if r.Mask != math.MaxUint32 && r.Mask != math.MaxUint64 {
		subject += fmt.Sprintf(" & %#x", r.Mask)
	}
	switch {
	case r.Min == r.Max:
		return fmt.Sprintf("%s == %#x", subject, r.Min)
	case r.Max == r.Mask:
		return fmt.Sprintf("%s >= %#x", subject, r.Min)
	}
	return fmt.Sprintf("%#x <= %s <= %#x", r.Min, subject, r.Max)
}

// ArgPattern is true where an argument's bits under Mask equal Value. The zero pattern is always true.
type ArgPattern struct {
	Mask, Value uint64
}

// patterns splits the range into the fewest disjoint blocks that each fix its leading bits.
func (r ArgRange) patterns(yield func(ArgPattern) bool) {
	for low, more := r.Min, true; more && low <= r.Max; {
		var free uint64
		for rest := r.Mask; rest != 0; rest &= rest - 1 {
			bit := rest & -rest
			if low&bit != 0 || low|free|bit > r.Max {
				break
			}
			free |= bit
		}
		if !yield(ArgPattern{Mask: r.Mask &^ free, Value: low}) {
			return
		}
		low, more = r.After(low | free)
	}
}

// ArgRanges is true where all of its ranges are. An empty one is always true.
type ArgRanges []ArgRange

// Patterns yields disjoint patterns that together match just the values
// that the ranges leave to one argument.
func (ranges ArgRanges) Patterns(index int) iter.Seq[ArgPattern] {
	return func(yield func(ArgPattern) bool) { ranges.narrow(index, ArgPattern{}, yield) }
}

func (ranges ArgRanges) narrow(index int, known ArgPattern, yield func(ArgPattern) bool) bool {
	for len(ranges) > 0 && ranges[0].Index != index {
		ranges = ranges[1:]
	}
	if len(ranges) == 0 {
		return yield(known)
	}
	for p := range ranges[0].patterns {
		compatible := (p.Value^known.Value)&p.Mask&known.Mask == 0
		if compatible && !ranges[1:].narrow(index, ArgPattern{Mask: known.Mask | p.Mask, Value: known.Value | p.Value}, yield) {
			return false
		}
	}
	return true
}

// Example returns arguments for which the ranges are true, and false if there are none.
func (ranges ArgRanges) Example() (args Args, found bool) {
	for index := range args {
		found = false
		for pattern := range ranges.Patterns(index) {
			args[index], found = pattern.Value, true
			break
		}
		if !found {
			break
		}
	}
	return args, found
}
