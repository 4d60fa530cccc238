package policy

import (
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
	return Decision{Verdict: either(d.Action.Blocks(), Deny, Allow), Reason: d.Reason, By: d.By}
}
