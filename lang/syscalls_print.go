package lang

import (
	"slices"
	"strconv"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// printSyscalls names a profile and does not spell it out: no rule in HCL stays under the baseline as a profile's do.
func printSyscalls(out *printer, p policy.Policy) {
	for _, profile := range p.Syscalls.Profiles {
		out.block("syscalls", func() { out.set("profile", out.quote(profile.Text, profile.At)) })
	}
	fallback := p.Syscalls.Default
	if fallback.FromProfile {
		fallback = sysrule.Rule{}
	}
	// An errno reaches all of its block, and so does an except.
	if fallback.Errno != "" {
		out.block("syscalls", func() { out.syscallAction("default", fallback) })
		fallback = sysrule.Rule{}
	}
	var allow, deny []diag.Name
	var calls []sysrule.Rule
	var excepting [][]sysrule.Rule
	for _, rule := range p.Syscalls.Rules {
		plain, last := len(rule.Args) == 0 && rule.Errno == "", len(excepting)-1
		switch {
		case rule.FromProfile && len(p.Syscalls.Profiles) > 0:
		case rule.FromProfile || rule.Arch != "":
			out.problems.Add(diag.Errorf(rule.At, "only a profile can express this rule for %s", rule.Name))
		case plain && rule.Action == sysrule.Deny && len(rule.Except) == 0:
			deny = append(deny, ruleName(rule))
		case !plain || rule.Action != sysrule.Allow:
			calls = append(calls, rule)
		case len(rule.Except) == 0:
			allow = append(allow, ruleName(rule))
		case last >= 0 && slices.EqualFunc(excepting[last][0].Except, rule.Except, func(a, b diag.Name) bool { return a.Text == b.Text }):
			excepting[last] = append(excepting[last], rule)
		default:
			excepting = append(excepting, []sysrule.Rule{rule})
		}
	}
	for _, rules := range excepting {
		var names []diag.Name
		for _, rule := range rules {
			names = append(names, ruleName(rule))
		}
		out.block("syscalls", func() {
			out.words("allow", names)
			out.words("except", rules[0].Except)
		})
	}
	if fallback.Action != 0 || len(allow)+len(deny)+len(calls) > 0 {
		out.block("syscalls", func() {
			out.syscallAction("default", fallback)
			out.words("allow", allow)
			out.words("deny", deny)
			for _, rule := range calls {
				out.call(rule)
			}
		})
	}
}

func ruleName(rule sysrule.Rule) diag.Name { return diag.Name{Text: rule.Name, At: rule.At} }

func (out *printer) call(rule sysrule.Rule) {
	out.block("call "+out.quote(rule.Name, rule.At), func() {
		out.syscallAction("action", rule)
		out.words("except", rule.Except)
		for _, condition := range rule.Args {
			out.block("arg", func() {
				out.set("index", strconv.Itoa(condition.Index))
				for _, field := range argFields(&condition) {
					out.syscallValue(field.name, *field.value)
				}
			})
		}
	})
}

func (out *printer) syscallAction(name string, rule sysrule.Rule) {
	if rule.Action != 0 {
		out.set(name, policyfile.Quote(rule.Action.String()))
		out.syscallValue("errno", rule.Errno)
	}
}

func (out *printer) syscallValue(name string, v sysrule.Value) {
	if n, err := strconv.Atoi(string(v)); err == nil && strconv.Itoa(n) == string(v) {
		out.set(name, string(v))
	} else if v != "" {
		out.set(name, policyfile.Quote(string(v)))
	}
}
