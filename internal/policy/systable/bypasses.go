package systable

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// ringCalls is the calls for sockets and opens whose work io_uring can do out of a filter's sight.
const ringCalls = "socket openat open openat2 creat connect bind listen accept accept4 sendto sendmsg recvfrom recvmsg"

// denyBypasses denies a call that would do the work of one that the policy filters.
func (r *resolver) denyBypasses(call string, tests []callTest) []callTest {
	bypass := func(around string, at diag.Range) *Tree {
		return leafFor(sysrule.Rule{Action: sysrule.Deny, At: at}, call, "because it could get round the filter on "+around)
	}
	if call == "clone3" {
		if at, filtered := r.filters("clone", true); filtered {
			return append(tests, callTest{layer: guarding, leaf: bypass("clone", at)})
		}
	}
	if !strings.HasPrefix(call, "io_uring_") {
		return tests
	}
	for around := range strings.FieldsSeq(ringCalls) {
		at, filtered := r.filters(around, around == "socket" || around == "openat")
		if !filtered {
			continue
		}
		for _, rule := range r.rules[call] {
			if lifts(*rule, call) {
				r.problems.Add(diag.Warningf(rule.At, "%s stays denied, because it could get round the filter on %s", call, around).
					WithRelated(at, around+" is filtered here"))
			}
		}
		unlifted := slices.DeleteFunc(tests, func(m callTest) bool { return m.layer != written })
		return append(unlifted, callTest{layer: guarding, leaf: bypass(around, at)})
	}
	return tests
}

// filters returns the entry of the policy that restricts a call, if there is one. Being left
// out of an allowlist counts only for a main call, not for the variants that few programs use.
func (r *resolver) filters(call string, main bool) (diag.Range, bool) {
	rules := r.rules[call]
	if len(rules) > 0 && rules[0].Action > sysrule.Log {
		return rules[0].At, true
	}
	unconditional := slices.ContainsFunc(rules, func(rule *sysrule.Rule) bool { return len(rule.Args) == 0 })
	return r.byDefault.Outcome.At, r.byDefault.Outcome.Action.Blocks() && !unconditional && (main || len(rules) > 0)
}
