package systable

import (
	"fmt"
	"math"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/policy/sysrule"
)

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
		return Decision{Action: sysrule.Deny, Reason: fmt.Sprintf("%s has no system call %s", t.Arch, diag.Printable(name))}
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
