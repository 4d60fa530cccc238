package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/syscalls"
)

// Syscalls is what a policy's syscalls blocks say. The order of its rules has no
// bearing on any decision.
type Syscalls struct {
	// Default is for calls that no rule matches. It has no Name, and no Action if it is not set.
	Default SyscallRule
	Rules   []SyscallRule
	// Profiles are the seccomp profiles that were read, by absolute path.
	Profiles []Name
}

// SyscallAction is what a filter does with a call. Where rules overlap, the higher one wins.
type SyscallAction uint8

// The actions, weakest first.
const (
	SyscallAllow SyscallAction = iota + 1
	SyscallLog
	// SyscallNotify hands the call to a supervisor. Only [StackedSyscallTable] takes it.
	SyscallNotify
	SyscallDeny
	SyscallKill
)

func (a SyscallAction) String() string {
	return [...]string{"", "allow", "log", "notify", "deny", "kill"}[a]
}

// Blocks reports whether the call never runs.
func (a SyscallAction) Blocks() bool { return a >= SyscallDeny }

// SyscallRule is one entry of allow or deny, a call block, or an entry of a profile.
type SyscallRule struct {
	// Name is a call or an @group.
	Name string
	// Except lists calls and groups that are taken out of Name.
	Except []Name
	Action SyscallAction
	// Errno is what a denied call returns. It may be empty.
	Errno SyscallValue
	// Args must all hold for the rule to match.
	Args []ArgCondition
	// FromProfile marks the rules of a profile, which never lift the baseline.
	FromProfile bool
	// Arch, if set, is the only architecture on which the rule applies.
	Arch host.Arch
	At   diag.Range
}

// SyscallValue is a number or a constant's name as written, such as "-100" or
// "AF_INET6". Several may be joined with "|". It stays text until the policy is
// resolved, because constants differ between architectures.
type SyscallValue string

// ArgCondition is an arg block. Each value that is not empty must hold. The
// argument is cut to its width and to Mask, then compared as an unsigned number.
type ArgCondition struct {
	Index                             int
	Equals, NotEquals, Min, Max, Mask SyscallValue
	At                                diag.Range
}

// Calls returns the names of the calls that the rule covers, on any architecture.
func (r SyscallRule) Calls() []string {
	calls := syscalls.Expand(r.Name)
	for _, exception := range r.Except {
		excepted := syscalls.Expand(exception.Text)
		calls = slices.DeleteFunc(calls, func(call string) bool { return slices.Contains(excepted, call) })
	}
	slices.Sort(calls)
	return slices.Compact(calls)
}

// outranks orders rules that match the same call, the one that decides first. Among
// denials, the more particular rule chooses the errno, and then the lower errno.
func (r SyscallRule) outranks(other SyscallRule) int {
	order := cmp.Compare(other.Action, r.Action)
	if order != 0 || r.Action != SyscallDeny {
		return order
	}
	vagueness := func(r SyscallRule) int {
		switch {
		case r.Errno == "":
			return 2
		case len(r.Args) == 0:
			return 1
		}
		return 0
	}
	mine, _ := r.Errno.errno()
	theirs, _ := other.Errno.errno()
	return cmp.Or(vagueness(r)-vagueness(other), cmp.Compare(mine, theirs))
}

// IsZero reports whether the policy says nothing about syscalls.
func (s Syscalls) IsZero() bool {
	return s.Default.Action == 0 && len(s.Rules) == 0 && len(s.Profiles) == 0
}

// Places returns where the policy speaks of syscalls. A profile counts as the line that names it.
func (s Syscalls) Places() (places []diag.Range) {
	for _, rule := range append([]SyscallRule{s.Default}, s.Rules...) {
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

func (s Syscalls) merge(other Syscalls) Syscalls {
	if other.Default.outranks(s.Default) < 0 {
		s.Default = other.Default
	}
	s.Rules = distinctBy(slices.Concat(s.Rules, other.Rules), SyscallRule.identity)
	s.Profiles = distinctNames(slices.Concat(s.Profiles, other.Profiles))
	return s
}

// identity is equal for rules that differ only in their places.
func (r SyscallRule) identity() string {
	text := fmt.Appendf(nil, "%q %d %q %t %s", r.Name, r.Action, r.Errno, r.FromProfile, r.Arch)
	for _, exception := range r.Except {
		text = fmt.Appendf(text, " %q", exception.Text)
	}
	for _, c := range r.Args {
		text = fmt.Appendf(text, " %d%q", c.Index, c.values())
	}
	return string(text)
}

func (c ArgCondition) values() []SyscallValue {
	return []SyscallValue{c.Equals, c.NotEquals, c.Min, c.Max, c.Mask}
}

func (p Policy) syscallRules(action SyscallAction, at diag.Range, names []string) Policy {
	p.Syscalls.Rules = appendEach(p.Syscalls.Rules, names, func(name string) SyscallRule {
		return SyscallRule{Name: name, Action: action, At: at}
	})
	return p
}

// AllowSyscalls allows calls and @groups. A call's own name also lifts the baseline's denial of it.
func (p Policy) AllowSyscalls(names ...string) Policy {
	return p.syscallRules(SyscallAllow, callSite(), names)
}

// DenySyscalls makes calls and @groups fail, whatever else allows them.
func (p Policy) DenySyscalls(names ...string) Policy {
	return p.syscallRules(SyscallDeny, callSite(), names)
}

// WithSyscallDefault sets the action for calls that no rule matches. If one is set already, the stronger stays.
func (p Policy) WithSyscallDefault(action SyscallAction) Policy {
	p.Syscalls = p.Syscalls.merge(Syscalls{Default: SyscallRule{Action: action, At: callSite()}})
	return p
}

// WithSyscallRule adds a rule, which may have exceptions, an errno and conditions on arguments.
func (p Policy) WithSyscallRule(rule SyscallRule) Policy {
	at := callSite()
	rule.At, rule.Args = cmp.Or(rule.At, at), slices.Clone(rule.Args)
	for i := range rule.Args {
		rule.Args[i].At = cmp.Or(rule.Args[i].At, rule.At)
	}
	p.Syscalls.Rules = append(slices.Clip(p.Syscalls.Rules), rule)
	return p
}
