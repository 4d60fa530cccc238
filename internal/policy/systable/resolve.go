package systable

import (
	"cmp"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/memo"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// Stacked returns a table that holds just the rules and allows all
// else, for a filter that a runner installs on top of the policy's. The kernel
// takes the stronger action of the two. The rules may use [sysrule.Notify].
func Stacked(arch host.Arch, rules ...sysrule.Rule) (Table, diag.List) {
	checked := sysrule.Set{Rules: slices.Clone(rules)}
	for i, rule := range rules {
		if rule.Action == sysrule.Notify {
			checked.Rules[i].Action = sysrule.Allow
		}
	}
	if problems := Validate(checked); len(problems) > 0 {
		return Table{}, problems
	}
	return tabulate(sysrule.Set{Rules: rules}, arch, false)
}

// Resolve turns the rules, and the baseline's if asked, into the table for one architecture.
func Resolve(s sysrule.Set, arch host.Arch, baseline bool) (Table, diag.List) {
	if problems := Validate(s); len(problems) > 0 {
		return Table{}, problems
	}
	if s.IsZero() && baseline {
		// Most policies have this one table, and lint resolves many of them.
		table, err := baselineTables.Get(arch, func() (Table, error) {
			table, problems := tabulate(s, arch, true)
			return table, problems.Err()
		})
		if err == nil {
			return table, nil
		}
	}
	return tabulate(s, arch, baseline)
}

var (
	baselineTables memo.Map[host.Arch, Table]
	baselineGuards memo.Map[host.Arch, map[string][]*sysrule.Rule]
)

// IsBaseline reports whether the table is the one that all policies without syscall rules share on its architecture.
func (t Table) IsBaseline() bool {
	if !t.Written.IsZero() || len(t.Calls) == 0 {
		return false
	}
	shared, _ := Resolve(sysrule.Set{}, t.Arch, true)
	return len(shared.Calls) == len(t.Calls) && &shared.Calls[0] == &t.Calls[0] && shared.Default == t.Default
}

type resolver struct {
	arch     syscalls.Arch
	table    Table
	problems diag.List
	// rules and guards are the policy's rules and the baseline's, by call.
	rules, guards map[string][]*sysrule.Rule
	// newestNamed is the highest number among the calls that the policy's rules cover.
	newestNamed uint32
	// byDefault is the leaf for calls that no rule matches.
	byDefault   *Tree
	groupLeaves map[*sysrule.Rule]*Tree
	// tests is storage that each call uses again.
	tests []callTest
}

func tabulate(s sysrule.Set, arch host.Arch, baseline bool) (Table, diag.List) {
	column, known := syscalls.ArchNamed(string(arch))
	if !known {
		return Table{}, diag.List{diag.Errorf(diag.Range{}, "system calls are known for amd64 and arm64, not for %q", arch)}
	}
	r := resolver{arch: column, table: Table{Arch: arch, Written: s}, groupLeaves: map[*sysrule.Rule]*Tree{}}
	r.byDefault = leafFor(s.Default, "", "by the default")
	if s.Default.Action == 0 {
		r.byDefault = leafFor(sysrule.Rule{Action: sysrule.Allow}, "", "because nothing denies it")
	}
	r.table.Default = r.byDefault.Outcome
	strongestFirst := slices.Clone(s.Rules)
	slices.SortStableFunc(strongestFirst, Outranks)
	r.rules = r.byCall(strongestFirst)
	if baseline {
		r.guards, _ = baselineGuards.Get(arch, func() (map[string][]*sysrule.Rule, error) { return r.byCall(baselineSyscalls()), nil })
		if !r.table.Default.Action.Blocks() {
			r.table.Default = leafFor(baselineDenial(""), "", "by the baseline").Outcome
		}
	}

	calls := syscalls.Calls(column)
	for _, call := range calls {
		if r.rules[call.Name] != nil {
			r.newestNamed = max(r.newestNamed, call.Number)
		}
	}
	r.table.Calls = make([]Entry, len(calls))
	for i, call := range calls {
		r.table.Calls[i] = Entry{Name: call.Name, Number: call.Number, Tree: r.tree(call)}
	}
	r.checkExceptions()
	return r.table, r.problems.Sorted()
}

func (r *resolver) byCall(rules []sysrule.Rule) map[string][]*sysrule.Rule {
	byCall := map[string][]*sysrule.Rule{}
	for i, rule := range rules {
		if rule.Arch != "" && rule.Arch != r.table.Arch {
			continue
		}
		// Most calls have one rule, and can share the list of it.
		calls, alone := Calls(rule), []*sysrule.Rule{&rules[i]}
		if len(byCall) == 0 {
			byCall = make(map[string][]*sysrule.Rule, len(calls))
		}
		for _, call := range calls {
			if earlier := byCall[call]; earlier == nil {
				byCall[call] = alone
			} else {
				byCall[call] = append(earlier, &rules[i])
			}
		}
	}
	return byCall
}

func leafFor(rule sysrule.Rule, call, cause string) *Tree {
	effect := Effect{Action: rule.Action}
	if errno, set := errnoOf(rule.Errno); set {
		effect.Errno = errno
	} else if rule.Action == sysrule.Deny && call == "clone3" {
		effect.Errno = syscalls.ENOSYS
	} else if rule.Action == sysrule.Deny {
		effect.Errno = syscalls.EPERM
	}
	return &Tree{Outcome: Outcome{Effect: effect, Cause: cause, At: rule.At}}
}

func (r *resolver) tree(call syscalls.Call) *Tree {
	tests := r.tests[:0]
	add := func(layer layer, rule *sysrule.Rule, leaf *Tree) callTest {
		tests = append(tests, callTest{layer: layer, clauses: r.clauses(*rule, call.Name), leaf: leaf})
		return tests[len(tests)-1]
	}
	var toCheck []callTest
	for _, rule := range r.rules[call.Name] {
		known := len(r.problems)
		test := add(written, rule, r.writtenLeaf(rule, call.Name))
		if len(test.clauses) > 0 && !rule.FromProfile && !r.problems[known:].Reaches(diag.Error) {
			toCheck = append(toCheck, test)
		}
		if test.layer = lifting; lifts(*rule, call.Name) && (r.guards[call.Name] != nil || call.Name == "clone3") {
			tests = append(tests, test)
		}
	}
	// The default has no say after a rule that matches whatever the arguments are.
	if len(tests) == 0 || len(tests[0].clauses) > 0 {
		tests = append(tests, callTest{layer: written, leaf: r.unmatched(call)})
	}
	for _, guard := range r.guards[call.Name] {
		add(guarding, guard, leafFor(*guard, call.Name, "by the baseline"))
	}
	tests = r.denyBypasses(call.Name, tests)
	if r.tests = tests; len(tests) == 1 {
		return tests[0].leaf
	}

	tree, fits := splitIntoCases(tests)
	if !fits {
		r.problems.Add(diag.Errorf(tests[0].leaf.Outcome.At, "the conditions on %s could outgrow the limit of %d disjoint cases", call.Name, maxSyscallCases).
			WithHint("use fewer different masks, and ranges in place of single values"))
		return leafFor(sysrule.Rule{Action: sysrule.Kill}, call.Name, "because its rules are invalid")
	}
	for _, test := range toCheck {
		if !satisfiable(test.clauses) {
			r.problems.Add(diag.Errorf(test.leaf.Outcome.At, "no arguments of %s meet all of these conditions", call.Name).
				WithHint("the arg blocks of a call must all match; write one call block for each alternative"))
		}
	}
	return tree
}

// writtenLeaf returns the outcome of one of the policy's rules for a call. The calls of a group share theirs.
func (r *resolver) writtenLeaf(rule *sysrule.Rule, call string) *Tree {
	switch {
	case rule.Name == call:
		return leafFor(*rule, call, "by a rule")
	case call == "clone3":
		return leafFor(*rule, call, "as part of "+rule.Name)
	case r.groupLeaves[rule] == nil:
		r.groupLeaves[rule] = leafFor(*rule, call, "as part of "+rule.Name)
	}
	return r.groupLeaves[rule]
}

// unmatched returns what the default means for a call. C libraries try clone3 and other
// recent calls first and fall back only on ENOSYS, which an older allowlist cannot know.
func (r *resolver) unmatched(call syscalls.Call) *Tree {
	outcome := r.byDefault.Outcome
	recent := call.Number >= syscalls.FirstShared && call.Number > r.newestNamed
	if outcome.Action == sysrule.Deny && recent || outcome.Action.Blocks() && call.Name == "clone3" {
		outcome.Effect = Effect{Action: sysrule.Deny, Errno: syscalls.ENOSYS}
		return &Tree{Outcome: outcome}
	}
	return r.byDefault
}

// checkExceptions warns of an except that reads like a denial but is none.
func (r *resolver) checkExceptions() {
	if r.byDefault.Outcome.Action.Blocks() {
		return
	}
	seen := map[diag.Name]bool{}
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

func (t Table) everAllows(name string) bool {
	call, exists := t.Call(name)
	return exists && call.Ever(func(a sysrule.Action) bool { return !a.Blocks() })
}
