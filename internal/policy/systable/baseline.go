package systable

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// baselineDenied is what Docker's stock profile refuses to a process without
// capabilities. A test keeps the two in step when new calls arrive.
const baselineDenied = `
	@keyring @module @mount @obsolete @raw-io @reboot @swap
	acct bpf clock_settime fanotify_init get_mempolicy io_uring_enter io_uring_register io_uring_setup kcmp
	lookup_dcookie lsm_get_self_attr lsm_list_modules lsm_set_self_attr mbind migrate_pages move_pages nfsservctl
	open_by_handle_at perf_event_open pidfd_getfd process_madvise quotactl quotactl_fd set_mempolicy
	set_mempolicy_home_node setdomainname sethostname setns settimeofday syslog unshare userfaultfd vhangup`

// baselineAbsent fails with ENOSYS, so that callers fall back to an older call.
// clone3 keeps its flags in memory, where a filter cannot read them.
const baselineAbsent = "clone3 file_getattr file_setattr listns open_tree_attr rseq_slice_yield uprobe"

// namespaceFlags is every CLONE_NEW flag that clone takes.
const namespaceFlags = "0x7e020000"

// baselineFamilies is the socket families, as ranges, that Docker's stock profile refuses: AF_AX25 to
// AF_NETROM, AF_ROSE, AF_DECnet, AF_ECONET, AF_ATMSVC, AF_IRDA, AF_WANPIPE, AF_ISDN, AF_CAIF, AF_ALG,
// AF_VSOCK, and any after AF_MCTP.
var baselineFamilies = [...][2]uint64{{3, 6}, {11, 12}, {19, 20}, {23, 23}, {25, 25}, {34, 34}, {37, 38}, {40, 40}, {46, 1<<32 - 1}}

var baselinePlace = diag.Range{File: &diag.File{Name: "baseline"}}

// terminalInjection returns rules that deny the two ioctl requests, TIOCSTI and
// TIOCLINUX, with which a command could type into the terminal that it shares.
func terminalInjection() []sysrule.Rule {
	return []sysrule.Rule{
		baselineDenial("ioctl", sysrule.ArgCondition{Index: 1, Equals: "0x5412"}),
		baselineDenial("ioctl", sysrule.ArgCondition{Index: 1, Equals: "0x541c"}),
	}
}

func baselineDenial(name string, args ...sysrule.ArgCondition) sysrule.Rule {
	return sysrule.Rule{Name: name, Action: sysrule.Deny, Args: args, At: baselinePlace}
}

func baselineSyscalls() (rules []sysrule.Rule) {
	for name := range strings.FieldsSeq(baselineAbsent) {
		rules = append(rules, sysrule.Rule{Name: name, Action: sysrule.Deny, Errno: "ENOSYS", At: baselinePlace})
	}
	for name := range strings.FieldsSeq(baselineDenied) {
		rules = append(rules, baselineDenial(name))
	}
	for _, families := range baselineFamilies {
		low, high := strconv.FormatUint(families[0], 10), strconv.FormatUint(families[1], 10)
		rules = append(rules, baselineDenial("socket", sysrule.ArgCondition{Min: sysrule.Value(low), Max: sysrule.Value(high)}))
	}
	return slices.Concat(rules, terminalInjection(), []sysrule.Rule{
		baselineDenial("clone", sysrule.ArgCondition{Mask: namespaceFlags, NotEquals: "0"}),
		// All but the query, and any mix of PER_LINUX32 (0x8) and UNAME26 (0x20000).
		baselineDenial("personality", sysrule.ArgCondition{NotEquals: "0xffffffff"}, sysrule.ArgCondition{Mask: "0xfffdfff7", NotEquals: "0"}),
	})
}

// lifts reports whether the rule, where it matches, sets aside the baseline's denial of a call.
func lifts(r sysrule.Rule, call string) bool {
	if r.Name != call || r.FromProfile || r.Action > sysrule.Log {
		return false
	}
	// Every allowlist has ioctl, and none means by it that input may be injected.
	return call != "ioctl" || slices.ContainsFunc(r.Args, func(c sysrule.ArgCondition) bool {
		return c.Index == 1 && c.Equals != "" && c.Mask == ""
	})
}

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
