package policy

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/syscalls"
)

// SyscallTable is the filter that a resolved policy asks for: disjoint cases for
// each call. Decisions and every emitted form come from it.
type SyscallTable struct {
	Arch host.Arch
	// Calls has every call of the architecture, sorted by name.
	Calls []SyscallEntry
	// Default is for the numbers that lie unused between the calls.
	Default SyscallOutcome
	// Written is the policy's own rules, without the baseline's.
	Written Syscalls
}

// SyscallEntry is the cases of one call.
type SyscallEntry struct {
	Name   string
	Number uint32
	*SyscallTree
}

// SyscallEffect is what the caller of a syscall meets.
type SyscallEffect struct {
	Action SyscallAction
	// Errno is set only for [SyscallDeny].
	Errno uint16
}

func (e SyscallEffect) String() string {
	if e.Action == SyscallDeny {
		return "deny with " + syscalls.ErrnoName(e.Errno)
	}
	return e.Action.String()
}

// SyscallOutcome is an effect and its cause.
type SyscallOutcome struct {
	SyscallEffect
	// Cause completes a sentence such as "ptrace is denied": "by the baseline".
	Cause string
	// At is the entry that decided. It has no file if none did.
	At diag.Range
}

// SyscallTree sorts a call's arguments into disjoint cases. A leaf has an Outcome.
// Any other node has two or more Branches, which divide the values of On between them.
type SyscallTree struct {
	Outcome  SyscallOutcome
	On       ArgBits
	Branches []SyscallBranch
}

// SyscallBranch takes the values from From up to the next branch's. The first starts at 0.
type SyscallBranch struct {
	From uint64
	Then *SyscallTree
}

// SyscallCase is the outcome of a call whose arguments lie in some ranges.
type SyscallCase struct {
	When ArgRanges
	SyscallOutcome
}

// Filters reports whether the table does anything but allow every call.
func (t SyscallTable) Filters() bool {
	return t.Default.Action > SyscallAllow || slices.ContainsFunc(t.Calls, func(call SyscallEntry) bool {
		return call.Ever(func(a SyscallAction) bool { return a > SyscallAllow })
	})
}

// Newer returns the effect of a number above every known call. Where the default
// blocks, that is ENOSYS, on which C libraries fall back to an older call.
func (t SyscallTable) Newer() SyscallEffect {
	if t.Default.Action.Blocks() {
		return SyscallEffect{Action: SyscallDeny, Errno: syscalls.ENOSYS}
	}
	return t.Default.SyscallEffect
}

// Call returns the entry of a call, and false if the architecture has none of that name.
func (t SyscallTable) Call(name string) (SyscallEntry, bool) {
	index, found := slices.BinarySearchFunc(t.Calls, name, func(e SyscallEntry, name string) int { return strings.Compare(e.Name, name) })
	if !found {
		return SyscallEntry{}, false
	}
	return t.Calls[index], true
}

// Cases yields the disjoint cases that are possible where given holds, and cover
// it. Each When starts with given. So walking one tree under each case of another
// compares the two exactly, and [ArgRanges.Example] shows where they differ.
func (t *SyscallTree) Cases(given ArgRanges) iter.Seq[SyscallCase] {
	return func(yield func(SyscallCase) bool) { t.walk(given, yield) }
}

func (t *SyscallTree) walk(when ArgRanges, yield func(SyscallCase) bool) bool {
	if t.Branches == nil {
		return yield(SyscallCase{When: when, SyscallOutcome: t.Outcome})
	}
	for i, branch := range t.Branches {
		span := ArgRange{ArgBits: t.On, Min: branch.From, Max: t.On.Mask}
		if i+1 < len(t.Branches) {
			span.Max = (t.Branches[i+1].From - 1) & t.On.Mask
		}
		narrowed := append(slices.Clip(when), span)
		if _, possible := narrowed.Example(); possible && !branch.Then.walk(narrowed, yield) {
			return false
		}
	}
	return true
}

// For returns the outcome of a call with the arguments.
func (t *SyscallTree) For(args SyscallArgs) SyscallOutcome {
	for t.Branches != nil {
		next := t.Branches[0]
		for _, branch := range t.Branches {
			if branch.From <= args[t.On.Index]&t.On.Mask {
				next = branch
			}
		}
		t = next.Then
	}
	return t.Outcome
}

// Ever reports whether some arguments lead to an action that passes the test.
func (t *SyscallTree) Ever(test func(SyscallAction) bool) bool {
	for c := range t.Cases(nil) {
		if test(c.Action) {
			return true
		}
	}
	return false
}

// Effects returns the table without causes and places, so that cases with one effect
// join. Trees of the same shape and effects are then the same pointer.
func (t SyscallTable) Effects() SyscallTable {
	plain := effectTrees{done: map[*SyscallTree]*SyscallTree{}, leaves: map[SyscallEffect]*SyscallTree{}, shapes: map[string]*SyscallTree{}}
	t.Calls = slices.Clone(t.Calls)
	for i := range t.Calls {
		t.Calls[i].SyscallTree = plain.of(t.Calls[i].SyscallTree)
	}
	return t
}

type effectTrees struct {
	done   map[*SyscallTree]*SyscallTree
	leaves map[SyscallEffect]*SyscallTree
	shapes map[string]*SyscallTree
}

func (e effectTrees) of(t *SyscallTree) *SyscallTree {
	if effect := t.Outcome.SyscallEffect; t.Branches == nil {
		if e.leaves[effect] == nil {
			e.leaves[effect] = &SyscallTree{Outcome: SyscallOutcome{SyscallEffect: effect}}
		}
		return e.leaves[effect]
	}
	if e.done[t] == nil {
		plain := forkOn(t.On, t.Branches, func(i int) *SyscallTree { return e.of(t.Branches[i].Then) })
		if plain.Branches != nil {
			shape := fmt.Sprint(plain.On, plain.Branches)
			if e.shapes[shape] == nil {
				e.shapes[shape] = plain
			}
			plain = e.shapes[shape]
		}
		e.done[t] = plain
	}
	return e.done[t]
}

// forkOn returns a tree with a branch at each start, joining neighbours that lead to the same tree.
func forkOn(on ArgBits, starts []SyscallBranch, then func(i int) *SyscallTree) *SyscallTree {
	var branches []SyscallBranch
	for i, start := range starts {
		if next := then(i); i == 0 || next != branches[len(branches)-1].Then {
			branches = append(branches, SyscallBranch{From: start.From, Then: next})
		}
	}
	if len(branches) == 1 {
		return branches[0].Then
	}
	return &SyscallTree{On: on, Branches: branches}
}
