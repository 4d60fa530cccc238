// Package systable resolves system call rules into a decision tree for each call, over its arguments.
package systable

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// Table is the filter that a resolved policy asks for: disjoint cases for
// each call. Decisions and every emitted form come from it.
type Table struct {
	Arch host.Arch
	// Calls has every call of the architecture, sorted by name.
	Calls []Entry
	// Default is for the numbers that lie unused between the calls.
	Default Outcome
	// Written is the policy's own rules, without the baseline's.
	Written sysrule.Set
}

// Entry is the cases of one call.
type Entry struct {
	Name   string
	Number uint32
	*Tree
}

// Effect is what the caller of a syscall meets.
type Effect struct {
	Action sysrule.Action
	// Errno is set only for [sysrule.Deny].
	Errno uint16
}

func (e Effect) String() string {
	if e.Action == sysrule.Deny {
		return "deny with " + syscalls.ErrnoName(e.Errno)
	}
	return e.Action.String()
}

// Outcome is an effect and its cause.
type Outcome struct {
	Effect
	// Cause completes a sentence such as "ptrace is denied": "by the baseline".
	Cause string
	// At is the entry that decided. It has no file if none did.
	At diag.Range
}

// Tree sorts a call's arguments into disjoint cases. A leaf has an Outcome.
// Any other node has two or more Branches, which divide the values of On between them.
type Tree struct {
	Outcome  Outcome
	On       ArgBits
	Branches []Branch
}

// Branch takes the values from From up to the next branch's. The first starts at 0.
type Branch struct {
	From uint64
	Then *Tree
}

// Case is the outcome of a call whose arguments lie in some ranges.
type Case struct {
	When ArgRanges
	Outcome
}

// Filters reports whether the table does anything but allow every call.
func (t Table) Filters() bool {
	return t.Default.Action > sysrule.Allow || slices.ContainsFunc(t.Calls, func(call Entry) bool {
		return call.Ever(func(a sysrule.Action) bool { return a > sysrule.Allow })
	})
}

// Newer returns the effect of a number above every known call. Where the default
// blocks, that is ENOSYS, on which C libraries fall back to an older call.
func (t Table) Newer() Effect {
	if t.Default.Action.Blocks() {
		return Effect{Action: sysrule.Deny, Errno: syscalls.ENOSYS}
	}
	return t.Default.Effect
}

// Call returns the entry of a call, and false if the architecture has none of that name.
func (t Table) Call(name string) (Entry, bool) {
	index, found := slices.BinarySearchFunc(t.Calls, name, func(e Entry, name string) int { return strings.Compare(e.Name, name) })
	if !found {
		return Entry{}, false
	}
	return t.Calls[index], true
}

// Cases yields the disjoint cases that are possible where given is true, and cover
// it. Each When starts with given. So walking one tree under each case of another
// compares the two exactly, and [ArgRanges.Example] shows where they differ.
func (t *Tree) Cases(given ArgRanges) iter.Seq[Case] {
	return func(yield func(Case) bool) { t.walk(given, yield) }
}

func (t *Tree) walk(when ArgRanges, yield func(Case) bool) bool {
	if t.Branches == nil {
		return yield(Case{When: when, Outcome: t.Outcome})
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
func (t *Tree) For(args Args) Outcome {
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
func (t *Tree) Ever(test func(sysrule.Action) bool) bool {
	for c := range t.Cases(nil) {
		if test(c.Action) {
			return true
		}
	}
	return false
}

// Effects returns the table without causes and places, so that cases with one effect
// join. Trees of the same shape and effects are then the same pointer.
func (t Table) Effects() Table {
	plain := effectTrees{done: map[*Tree]*Tree{}, leaves: map[Effect]*Tree{}, shapes: map[string]*Tree{}}
	t.Calls = slices.Clone(t.Calls)
	for i := range t.Calls {
		t.Calls[i].Tree = plain.of(t.Calls[i].Tree)
	}
	return t
}

type effectTrees struct {
	done   map[*Tree]*Tree
	leaves map[Effect]*Tree
	shapes map[string]*Tree
}

func (e effectTrees) of(t *Tree) *Tree {
	if effect := t.Outcome.Effect; t.Branches == nil {
		if e.leaves[effect] == nil {
			e.leaves[effect] = &Tree{Outcome: Outcome{Effect: effect}}
		}
		return e.leaves[effect]
	}
	if e.done[t] == nil {
		plain := branchOn(t.On, t.Branches, func(i int) *Tree { return e.of(t.Branches[i].Then) })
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

// branchOn returns a tree with a branch at each start, joining neighbours that lead to the same tree.
func branchOn(on ArgBits, starts []Branch, then func(i int) *Tree) *Tree {
	var branches []Branch
	for i, start := range starts {
		if next := then(i); i == 0 || next != branches[len(branches)-1].Then {
			branches = append(branches, Branch{From: start.From, Then: next})
		}
	}
	if len(branches) == 1 {
		return branches[0].Then
	}
	return &Tree{On: on, Branches: branches}
}

// Size counts the branches of a tree, less those under the nodes that have been counted.
func (t *Tree) Size(counted map[*Tree]bool) int {
	if len(t.Branches) == 0 || counted[t] {
		return 0
	}
	counted[t] = true
	cases := len(t.Branches)
	for _, branch := range t.Branches {
		cases += branch.Then.Size(counted)
	}
	return cases
}

// CheckCall returns an error at a place if no architecture has the call.
func CheckCall(name string, at diag.Range) diag.List {
	var v validator
	v.syscallName(diag.Name{Text: name, At: at})
	if len(v.List) == 0 && !syscalls.IsCall(name) {
		v.Add(diag.Errorf(at, "%s is a group, and the question takes one system call", name))
	}
	return v.List
}

// Decision is the weakest action that a call can meet, with the reason and the lines that decide.
type Decision struct {
	Action sysrule.Action
	Reason string
	By     []diag.Range
}

// Decide judges a call whose first arguments are given.
func (t Table) Decide(name string, args ...uint64) Decision {
	call, exists := t.Call(name)
	if len(t.Calls) == 0 {
		return Decision{Action: sysrule.Allow, Reason: "system calls are not filtered"}
	} else if !exists {
		return Decision{Action: sysrule.Deny, Reason: fmt.Sprintf("%s has no system call %s", t.Arch, escape.Printable(name))}
	}
	var given ArgRanges
	for index, value := range args {
		given = append(given, ArgRange{ArgBits: ArgBits{Index: index, Mask: math.MaxUint64}, Min: value, Max: value})
	}
	cases := slices.Collect(call.Cases(given))
	weakest := slices.MinFunc(cases, func(a, b Case) int { return int(a.Action) - int(b.Action) })

	decision := Decision{Action: weakest.Action, Reason: name + " is allowed " + weakest.Cause}
	switch weakest.Action {
	case sysrule.Log:
		decision.Reason = name + " is allowed and logged " + weakest.Cause
	case sysrule.Notify:
		decision.Reason = name + " goes to the supervisor"
	case sysrule.Deny:
		decision.Reason = fmt.Sprintf("%s is denied with %s %s", name, syscalls.ErrnoName(weakest.Errno), weakest.Cause)
	case sysrule.Kill:
		decision.Reason = name + " is fatal " + weakest.Cause
	}
	if !weakest.Action.Blocks() && slices.ContainsFunc(cases, func(c Case) bool { return c.Action.Blocks() }) {
		decision.Reason = name + " is allowed with some arguments and denied with others"
	}
	for _, c := range cases {
		if c.At.File != nil {
			decision.By = append(decision.By, c.At)
		}
	}
	slices.SortFunc(decision.By, diag.Range.Compare)
	decision.By = slices.Compact(decision.By)
	return decision
}
