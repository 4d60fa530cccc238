package policy

import (
	"cmp"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/policy/sysrule"
)

func mergeSyscalls(s, other sysrule.Set) sysrule.Set {
	if systable.Outranks(other.Default, s.Default) < 0 {
		s.Default = other.Default
	}
	s.Rules = lists.DistinctBy(slices.Concat(s.Rules, other.Rules), systable.Identity)
	s.Profiles = distinctNames(slices.Concat(s.Profiles, other.Profiles))
	return s
}

func (p Policy) syscallRules(action sysrule.Action, at diag.Range, names []string) Policy {
	p.Syscalls.Rules = appendEach(p.Syscalls.Rules, names, func(name string) sysrule.Rule {
		return sysrule.Rule{Name: name, Action: action, At: at}
	})
	return p
}

// AllowSyscalls allows calls and @groups. A call's own name also lifts the baseline's denial of it.
func (p Policy) AllowSyscalls(names ...string) Policy {
	return p.syscallRules(sysrule.Allow, callSite(), names)
}

// DenySyscalls makes calls and @groups fail, whatever else allows them.
func (p Policy) DenySyscalls(names ...string) Policy {
	return p.syscallRules(sysrule.Deny, callSite(), names)
}

// WithSyscallDefault sets the action for calls that no rule matches. If one is set already, the stronger stays.
func (p Policy) WithSyscallDefault(action sysrule.Action) Policy {
	p.Syscalls = mergeSyscalls(p.Syscalls, sysrule.Set{Default: sysrule.Rule{Action: action, At: callSite()}})
	return p
}

// WithSyscallRule adds a rule, which may have exceptions, an errno and conditions on arguments.
func (p Policy) WithSyscallRule(rule sysrule.Rule) Policy {
	at := callSite()
	rule.At, rule.Args = cmp.Or(rule.At, at), slices.Clone(rule.Args)
	for i := range rule.Args {
		rule.Args[i].At = cmp.Or(rule.Args[i].At, rule.At)
	}
	p.Syscalls.Rules = append(slices.Clip(p.Syscalls.Rules), rule)
	return p
}

// SyscallTable resolves the policy's syscalls alone, which needs no host. It leaves
// out platform and program blocks, so call [Policy.Select] first.
func (p Policy) SyscallTable(arch host.Arch) (systable.Table, diag.List) {
	return systable.Resolve(p.Syscalls, arch, p.Baseline.Or(true))
}

// Syscall asks whether the command may make a system call. Args are its first
// arguments, and the answer is Allow if any values of the others are allowed.
type Syscall struct {
	Name string
	Args []uint64
}

func (q Syscall) decide(r *Resolved) Decision {
	d := r.Syscalls.Decide(q.Name, q.Args...)
	if d.Action.Blocks() {
		return Decision{Verdict: Deny, Reason: d.Reason, By: d.By}
	}
	return Decision{Verdict: Allow, Reason: d.Reason, By: d.By}
}
