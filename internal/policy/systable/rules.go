package systable

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// Calls returns the names of the calls that the rule covers, on any architecture.
func Calls(r sysrule.Rule) []string {
	calls := slices.Clone(syscalls.Expand(r.Name))
	for _, exception := range r.Except {
		excepted := syscalls.Expand(exception.Text)
		calls = slices.DeleteFunc(calls, func(call string) bool { return slices.Contains(excepted, call) })
	}
	slices.Sort(calls)
	return slices.Compact(calls)
}

// Outranks orders rules that match the same call, the one that decides first. Among
// denials, the more particular rule chooses the errno, and then the lower errno.
func Outranks(r, other sysrule.Rule) int {
	order := cmp.Compare(other.Action, r.Action)
	if order != 0 || r.Action != sysrule.Deny {
		return order
	}
	vagueness := func(r sysrule.Rule) int {
		switch {
		case r.Errno == "":
			return 2
		case len(r.Args) == 0:
			return 1
		}
		return 0
	}
	mine, _ := errnoOf(r.Errno)
	theirs, _ := errnoOf(other.Errno)
	return cmp.Or(vagueness(r)-vagueness(other), cmp.Compare(mine, theirs))
}

// Places returns where the policy speaks of syscalls. A profile counts as the line that names it.
func Places(s sysrule.Set) (places []diag.Range) {
	for _, rule := range append([]sysrule.Rule{s.Default}, s.Rules...) {
		if rule.Action != 0 && !rule.FromProfile {
			places = append(places, rule.At)
		}
	}
	for _, profile := range s.Profiles {
		places = append(places, profile.At)
	}
	slices.SortStableFunc(places, diag.Range.Compare)
	return slices.Compact(places)
}

// Identity is equal for rules that differ only in their places.
func Identity(r sysrule.Rule) string {
	text := fmt.Appendf(nil, "%q %d %q %t %s", r.Name, r.Action, r.Errno, r.FromProfile, r.Arch)
	for _, exception := range r.Except {
		text = fmt.Appendf(text, " %q", exception.Text)
	}
	for _, c := range r.Args {
		text = fmt.Appendf(text, " %d%q", c.Index, valuesOf(c))
	}
	return string(text)
}

func valuesOf(c sysrule.ArgCondition) []sysrule.Value {
	return []sysrule.Value{c.Equals, c.NotEquals, c.Min, c.Max, c.Mask}
}
