// Package sysrule has the system call rules of a policy, as they are written.
package sysrule

import (
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
)

// Set is what a policy's syscalls blocks say. The order of its rules has no
// bearing on any decision.
type Set struct {
	// Default is for calls that no rule matches. It has no Name, and no Action if it is not set.
	Default Rule
	Rules   []Rule
	// Profiles are the seccomp profiles that were read, by absolute path.
	Profiles []diag.Name
}

// Action is what a filter does with a call. Where rules overlap, the higher one wins.
type Action uint8

// The actions, weakest first.
const (
	Allow Action = iota + 1
	Log
	// Notify hands the call to a supervisor. A policy cannot use it.
	Notify
	Deny
	Kill
)

func (a Action) String() string {
	return [...]string{"", "allow", "log", "notify", "deny", "kill"}[a]
}

// Blocks reports whether the call never runs.
func (a Action) Blocks() bool { return a >= Deny }

// Rule is one entry of allow or deny, a call block, or an entry of a profile.
type Rule struct {
	// Name is a call or an @group.
	Name string
	// Except lists calls and groups that are taken out of Name.
	Except []diag.Name
	Action Action
	// Errno is what a denied call returns. It may be empty.
	Errno Value
	// Args must all match for the rule to match.
	Args []ArgCondition
	// FromProfile marks the rules of a profile, which never lift the baseline.
	FromProfile bool
	// Arch, if set, is the only architecture on which the rule applies.
	Arch host.Arch
	At   diag.Range
}

// Value is a number or a constant's name as written, such as "-100" or
// "AF_INET6". Several may be joined with "|". It stays text until the policy is
// resolved, because constants differ between architectures.
type Value string

// ArgCondition is an arg block. Each value that is not empty must match. The
// argument is cut to its width and to Mask, then compared as an unsigned number.
type ArgCondition struct {
	Index                             int
	Equals, NotEquals, Min, Max, Mask Value
	At                                diag.Range
}

// IsZero reports whether the policy says nothing about syscalls.
func (s Set) IsZero() bool {
	return s.Default.Action == 0 && len(s.Rules) == 0 && len(s.Profiles) == 0
}
