package policy

import (
	"fmt"
	"math"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/syscalls"
)

// Syscall asks whether the command may make a system call. Args are its first
// arguments, and the answer is Allow if any values of the others are allowed.
type Syscall struct {
	Name string
	Args []uint64
}

// Validate returns an error at a place if no architecture has the call.
func (q Syscall) Validate(at diag.Range) diag.List {
	var v validator
	v.syscallName(Name{Text: q.Name, At: at})
	if len(v.List) == 0 && !syscalls.IsCall(q.Name) {
		v.Add(diag.Errorf(at, "%s is a group, and the question takes one system call", q.Name))
	}
	return v.List
}

func (q Syscall) decide(r *Resolved) Decision { return r.Syscalls.Decide(q) }

// Decide answers the question from the table.
func (t SyscallTable) Decide(q Syscall) Decision {
	call, exists := t.Call(q.Name)
	if len(t.Calls) == 0 {
		return Decision{Verdict: Allow, Reason: "system calls are not filtered"}
	} else if !exists {
		return Decision{Verdict: Deny, Reason: fmt.Sprintf("%s has no system call %s", t.Arch, diag.Printable(q.Name))}
	}
	var given ArgRanges
	for index, value := range q.Args {
		given = append(given, ArgRange{ArgBits: ArgBits{Index: index, Mask: math.MaxUint64}, Min: value, Max: value})
	}
	cases := slices.Collect(call.Cases(given))
	weakest := slices.MinFunc(cases, func(a, b SyscallCase) int { return int(a.Action) - int(b.Action) })

	decision := Decision{Verdict: Allow, Reason: q.Name + " is allowed " + weakest.Cause}
	switch weakest.Action {
	case SyscallLog:
		decision.Reason = q.Name + " is allowed and logged " + weakest.Cause
	case SyscallNotify:
		decision = Decision{Verdict: Ask, Reason: q.Name + " goes to the supervisor"}
	case SyscallDeny:
		decision = Decision{Verdict: Deny, Reason: fmt.Sprintf("%s is denied with %s %s", q.Name, syscalls.ErrnoName(weakest.Errno), weakest.Cause)}
	case SyscallKill:
		decision = Decision{Verdict: Deny, Reason: q.Name + " is fatal " + weakest.Cause}
	}
	if !weakest.Action.Blocks() && slices.ContainsFunc(cases, func(c SyscallCase) bool { return c.Action.Blocks() }) {
		decision.Reason = q.Name + " is allowed with some arguments and denied with others"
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
