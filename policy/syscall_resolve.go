package policy

import (
	"cmp"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/memo"
	"github.com/cordonc/cordonc/internal/syscalls"
)

// SyscallTable resolves the policy's syscalls alone, which needs no host. It leaves
// out platform and program blocks, so call [Policy.Select] first.
func (p Policy) SyscallTable(arch host.Arch) (SyscallTable, diag.List) {
	return p.Syscalls.resolve(arch, p.Baseline.Or(true))
}

// StackedSyscallTable returns a table that holds just the rules and allows all
// else, for a filter that a runner installs on top of the policy's. The kernel
// takes the stronger action of the two. The rules may use [SyscallNotify].
func StackedSyscallTable(arch host.Arch, rules ...SyscallRule) (SyscallTable, diag.List) {
	checked := Syscalls{Rules: slices.Clone(rules)}
	for i, rule := range rules {
		if rule.Action == SyscallNotify {
			checked.Rules[i].Action = SyscallAllow
		}
	}
	if problems := checked.validate(); len(problems) > 0 {
		return SyscallTable{}, problems
	}
	return Syscalls{Rules: rules}.tabulate(arch, false)
}

func (s Syscalls) validate() diag.List {
	var v validator
	v.syscalls(s)
	return v.List
}

func (s Syscalls) resolve(arch host.Arch, baseline bool) (SyscallTable, diag.List) {
	if problems := s.validate(); len(problems) > 0 {
		return SyscallTable{}, problems
	}
	if s.IsZero() && baseline {
		// Most policies have this one table, and lint resolves many of them.
		table, err := baselineTables.Get(arch, func() (SyscallTable, error) {
			table, problems := s.tabulate(arch, true)
			return table, problems.Err()
		})
		if err == nil {
			return table, nil
		}
	}
	return s.tabulate(arch, baseline)
}

var baselineTables memo.Map[host.Arch, SyscallTable]

type syscallResolver struct {
	arch     syscalls.Arch
	table    SyscallTable
	problems diag.List
	// rules and guards are the policy's rules and the baseline's, by call.
	rules, guards map[string][]*SyscallRule
	// newestNamed is the highest number among the calls that the policy's rules cover.
	newestNamed uint32
	// byDefault is the leaf for calls that no rule matches.
	byDefault *SyscallTree
}

func (s Syscalls) tabulate(arch host.Arch, baseline bool) (SyscallTable, diag.List) {
	column, known := syscalls.ArchNamed(string(arch))
	if !known {
		return SyscallTable{}, diag.List{diag.Errorf(diag.Range{}, "system calls are known for amd64 and arm64, not for %q", arch)}
	}
	r := syscallResolver{arch: column, table: SyscallTable{Arch: arch, Written: s}}
	r.byDefault = syscallLeaf(s.Default, "", "by the default")
	if s.Default.Action == 0 {
		r.byDefault = syscallLeaf(SyscallRule{Action: SyscallAllow}, "", "because nothing denies it")
	}
	r.table.Default = r.byDefault.Outcome
	strongestFirst := slices.Clone(s.Rules)
	slices.SortStableFunc(strongestFirst, SyscallRule.outranks)
	r.rules = r.byCall(strongestFirst)
	if baseline {
		r.guards = r.byCall(baselineSyscalls())
		if !r.table.Default.Action.Blocks() {
			r.table.Default = syscallLeaf(baselineDenial(""), "", "by the baseline").Outcome
		}
	}

	calls := syscalls.Calls(column)
	for _, call := range calls {
		if r.rules[call.Name] != nil {
			r.newestNamed = max(r.newestNamed, call.Number)
		}
	}
	r.table.Calls = make([]SyscallEntry, len(calls))
	for i, call := range calls {
		r.table.Calls[i] = SyscallEntry{Name: call.Name, Number: call.Number, SyscallTree: r.tree(call)}
	}
	r.checkExceptions()
	return r.table, r.problems.Sorted()
}

func (r *syscallResolver) byCall(rules []SyscallRule) map[string][]*SyscallRule {
	byCall := map[string][]*SyscallRule{}
	for i, rule := range rules {
		if rule.Arch == "" || rule.Arch == r.table.Arch {
			for _, call := range rule.Calls() {
				byCall[call] = append(byCall[call], &rules[i])
			}
		}
	}
	return byCall
}

func syscallLeaf(rule SyscallRule, call, cause string) *SyscallTree {
	effect := SyscallEffect{Action: rule.Action}
	if errno, set := rule.Errno.errno(); set {
		effect.Errno = errno
	} else if rule.Action == SyscallDeny && call == "clone3" {
		effect.Errno = syscalls.ENOSYS
	} else if rule.Action == SyscallDeny {
		effect.Errno = syscalls.EPERM
	}
	return &SyscallTree{Outcome: SyscallOutcome{SyscallEffect: effect, Cause: cause, At: rule.At}}
}

func (r *syscallResolver) tree(call syscalls.Call) *SyscallTree {
	tests := make([]callTest, 0, 4)
	add := func(layer layer, rule SyscallRule, cause string) callTest {
		tests = append(tests, callTest{layer: layer, clauses: r.clauses(rule, call.Name), leaf: syscallLeaf(rule, call.Name, cause)})
		return tests[len(tests)-1]
	}
	var suspects []callTest
	for _, rule := range r.rules[call.Name] {
		cause, known := "by a rule", len(r.problems)
		if rule.Name != call.Name {
			cause = "as part of " + rule.Name
		}
		test := add(written, *rule, cause)
		if !rule.FromProfile && !r.problems[known:].Reaches(diag.Error) {
			suspects = append(suspects, test)
		}
		if test.layer = lifting; rule.lifts(call.Name) && (r.guards[call.Name] != nil || call.Name == "clone3") {
			tests = append(tests, test)
		}
	}
	tests = append(tests, callTest{layer: written, leaf: r.unmatched(call)})
	for _, guard := range r.guards[call.Name] {
		add(guarding, *guard, "by the baseline")
	}
	if tests = r.closeDetours(call.Name, tests); len(tests) == 1 {
		return tests[0].leaf
	}

	tree, fits := splitIntoCases(tests)
	if !fits {
		r.problems.Add(diag.Errorf(tests[0].leaf.Outcome.At, "the conditions on %s could outgrow the limit of %d disjoint cases", call.Name, maxSyscallCases).
			WithHint("use fewer different masks, and ranges in place of single values"))
		return syscallLeaf(SyscallRule{Action: SyscallKill}, call.Name, "because its rules are invalid")
	}
	for _, test := range suspects {
		if !satisfiable(test.clauses) {
			r.problems.Add(diag.Errorf(test.leaf.Outcome.At, "no arguments of %s meet all of these conditions", call.Name).
				WithHint("the arg blocks of a call must all hold; write one call block for each alternative"))
		}
	}
	return tree
}

// unmatched returns what the default means for a call. C libraries try clone3 and other
// recent calls first and fall back only on ENOSYS, which an older allowlist cannot know.
func (r *syscallResolver) unmatched(call syscalls.Call) *SyscallTree {
	outcome := r.byDefault.Outcome
	recent := call.Number >= syscalls.FirstShared && call.Number > r.newestNamed
	if outcome.Action == SyscallDeny && recent || outcome.Action.Blocks() && call.Name == "clone3" {
		outcome.SyscallEffect = SyscallEffect{Action: SyscallDeny, Errno: syscalls.ENOSYS}
		return &SyscallTree{Outcome: outcome}
	}
	return r.byDefault
}

// checkExceptions warns of an except that reads like a denial but is none.
func (r *syscallResolver) checkExceptions() {
	if r.byDefault.Outcome.Action.Blocks() {
		return
	}
	seen := map[Name]bool{}
	for _, rule := range r.table.Written.Rules {
		for _, exception := range rule.Except {
			if rule.Action.Blocks() || seen[exception] {
				continue
			}
			seen[exception] = true
			if slices.ContainsFunc(syscalls.Expand(exception.Text), r.table.everAllows) {
				r.problems.Add(diag.Warningf(cmp.Or(exception.At, rule.At), "%s is still allowed, because the default allows it", exception.Text).
					WithHint(`list it under deny, or set default = "deny"`))
			}
		}
	}
}

func (t SyscallTable) everAllows(name string) bool {
	call, exists := t.Call(name)
	return exists && call.Ever(func(a SyscallAction) bool { return !a.Blocks() })
}
