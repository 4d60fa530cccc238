package policy

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/policy/sysrule"
)

func callRule(name string, action sysrule.Action, args ...sysrule.ArgCondition) sysrule.Rule {
	return sysrule.Rule{Name: name, Action: action, Args: args}
}

func TestSyscallDecisions(t *testing.T) {
	const newUser, tiocsti, tcgets = 0x10000000, 0x5412, 0x5401
	base, open := New(), New().WithBaseline(false)
	allowlist := base.WithSyscallDefault(sysrule.Deny)
	noIPv6 := callRule("socket", sysrule.Deny, sysrule.ArgCondition{Equals: "AF_INET6"})
	noUsers := callRule("clone", sysrule.Deny, sysrule.ArgCondition{Mask: "CLONE_NEWUSER | CLONE_NEWNS", NotEquals: "0"})
	butChown := sysrule.Rule{Name: "@system-service", Action: sysrule.Allow, Except: []diag.Name{{Text: "@chown"}}}
	call := func(name string, args ...uint64) Syscall { return Syscall{Name: name, Args: args} }
	for _, c := range []struct {
		policy Policy
		query  Syscall
		want   string
	}{
		{base, call("read"), "allow: read is allowed because nothing denies it"},
		{base, call("mount"), "deny: mount is denied with EPERM by the baseline"},
		{base, call("socket"), "allow: socket is allowed with some arguments and denied with others"},
		{open, call("mount"), "allow"},

		{base.WithAllowSyscalls("mount"), call("mount"), "allow: mount is allowed by a rule"},
		{base.WithAllowSyscalls("@mount"), call("mount"), "deny"},
		{base.WithSyscallRule(sysrule.Rule{Name: "mount", Action: sysrule.Allow, FromProfile: true}), call("mount"), "deny"},
		{base.WithAllowSyscalls("mount").WithDenySyscalls("@mount"), call("mount"), "deny: mount is denied with EPERM as part of @mount"},
		{base.WithAllowSyscalls("mount").WithSyscallRule(callRule("@mount", sysrule.Log)), call("mount"), "allow: mount is allowed and logged"},
		{base.WithSyscallRule(callRule("unshare", sysrule.Allow, sysrule.ArgCondition{Equals: "CLONE_NEWUSER"})), call("unshare", newUser), "allow"},
		{base.WithSyscallRule(callRule("unshare", sysrule.Allow, sysrule.ArgCondition{Equals: "CLONE_NEWUSER"})), call("unshare", 0x20000), "deny"},
		{base.WithSyscallDefault(sysrule.Kill), call("mount"), "deny: mount is fatal by the default"},

		{allowlist.WithAllowSyscalls("ioctl"), call("ioctl", 0, tcgets), "allow"},
		{allowlist.WithAllowSyscalls("ioctl"), call("ioctl", 0, 1<<32|tiocsti), "deny"},
		{base.WithSyscallRule(callRule("ioctl", sysrule.Allow, sysrule.ArgCondition{Index: 1, Equals: "TIOCSTI"})), call("ioctl", 0, tiocsti), "allow"},

		{allowlist.WithSyscallRule(butChown), call("fchown"), "deny: fchown is denied with EPERM by the default"},
		{allowlist.WithSyscallRule(butChown).WithAllowSyscalls("fchown"), call("fchown"), "allow"},
		{allowlist.WithSyscallRule(butChown), call("clone3"), "deny: clone3 is denied with ENOSYS by the baseline"},
		{allowlist.WithAllowSyscalls("read"), call("faccessat2"), "deny: faccessat2 is denied with ENOSYS"},
		{allowlist.WithAllowSyscalls("mseal"), call("faccessat2"), "deny: faccessat2 is denied with EPERM"},

		{open.WithDenySyscalls("ptrace"), call("io_uring_setup"), "allow"},
		{base.WithAllowSyscalls("io_uring_setup"), call("io_uring_setup"), "allow"},
		{base.WithAllowSyscalls("io_uring_setup").WithSyscallRule(noIPv6), call("io_uring_setup"), "deny"},
		{open.WithDenySyscalls("openat"), call("io_uring_enter"), "deny: io_uring_enter is denied with EPERM because it could get round the filter on openat"},
		{open.WithSyscallDefault(sysrule.Deny).WithAllowSyscalls("@aio", "openat"), call("io_uring_setup"), "deny"},
		{open.WithSyscallRule(noUsers), call("clone3"), "deny: clone3 is denied with ENOSYS"},
		{open.WithSyscallRule(noUsers).WithAllowSyscalls("clone3"), call("clone3"), "allow"},

		{open.WithSyscallRule(callRule("openat", sysrule.Deny, sysrule.ArgCondition{Equals: "AT_FDCWD"})), call("openat", 0xffffff9c), "deny"},
		{open.WithSyscallRule(callRule("fchmod", sysrule.Deny, sysrule.ArgCondition{Index: 1, Equals: "0777"})), call("fchmod", 3, 1<<16|0o777), "deny"},
		{open.WithSyscallRule(noIPv6), call("socket", 2), "allow"},
	} {
		table, problems := c.policy.SyscallTable(host.AMD64)
		decision := (&Resolved{Syscalls: table}).Decide(c.query)
		if got := fmt.Sprintf("%s: %s", decision.Verdict, decision.Reason); problems.Err() != nil || !strings.HasPrefix(got, c.want) {
			t.Errorf("%v under %v: got %q, want %q (%v)", c.query, systable.Places(c.policy.Syscalls), got, c.want, problems)
		}
	}
}

func TestSyscallProblems(t *testing.T) {
	deny := func(name string, args ...sysrule.ArgCondition) sysrule.Rule {
		return callRule(name, sysrule.Deny, args...)
	}
	for want, rule := range map[string]sysrule.Rule{
		`did you mean "ptrace"?`:             deny("ptrase"),
		`did you mean "@system-service"?`:    deny("@system_service"),
		`did you mean "AF_INET6"?`:           deny("socket", sysrule.ArgCondition{Equals: "af_inet6"}),
		`did you mean "EACCES"?`:             {Name: "read", Action: sysrule.Deny, Errno: "EACCESS"},
		"errno applies only to":              {Name: "read", Action: sysrule.Kill, Errno: "EPERM"},
		"must be allow, log, deny or kill":   callRule("read", sysrule.Notify),
		"index is 0 to 5":                    deny("socket", sysrule.ArgCondition{Index: 6, Equals: "1"}),
		"needs equals":                       deny("socket", sysrule.ArgCondition{Mask: "1"}),
		"which has 32 bits":                  deny("socket", sysrule.ArgCondition{Equals: "0x100000002"}),
		"outside the mask":                   deny("socket", sysrule.ArgCondition{Mask: "1", Equals: "2"}),
		"leaves no bit":                      deny("openat", sysrule.ArgCondition{Index: 2, Mask: "O_RDONLY", Equals: "0"}),
		"cannot be a bound":                  deny("kill", sysrule.ArgCondition{Max: "-1"}),
		"meet all of these":                  deny("socket", sysrule.ArgCondition{Equals: "1"}, sysrule.ArgCondition{Equals: "2"}),
		"no arguments of mmap":               deny("mmap", sysrule.ArgCondition{Index: 2, Mask: "3", Equals: "1"}, sysrule.ArgCondition{Index: 2, Mask: "5", Equals: "4"}),
		"known constant on arm64":            deny("mmap", sysrule.ArgCondition{Index: 3, Mask: "MAP_32BIT", NotEquals: "0"}),
		"warning: socket has no argument 3":  deny("socket", sysrule.ArgCondition{Index: 3, Equals: "1"}),
		"warning: fchown is still allowed, ": {Name: "@chown", Action: sysrule.Allow, Except: []diag.Name{{Text: "fchown"}}},
	} {
		if _, problems := New().WithSyscallRule(rule).SyscallTable(host.ARM64); !strings.Contains(problems.Error(), want) {
			t.Errorf("got %q, want %q", problems.Error(), want)
		}
	}
	if _, problems := New().WithDenySyscalls("open", "fork").SyscallTable(host.ARM64); len(problems) > 0 {
		t.Errorf("calls that only amd64 has: %v", problems)
	}
}

func TestTangledConditionsHitALimit(t *testing.T) {
	p := New()
	for bit := range 17 {
		flag := sysrule.Value(fmt.Sprint(uint64(1) << bit))
		p = p.WithSyscallRule(callRule("mremap", sysrule.Deny, sysrule.ArgCondition{Mask: flag, Equals: flag}, sysrule.ArgCondition{Index: 1, Mask: flag, Equals: flag}))
	}
	if _, problems := p.SyscallTable(host.AMD64); !strings.Contains(problems.Error(), "outgrow the limit") {
		t.Errorf("got %q", problems.Error())
	}
}

func TestGroupsCountTowardsTheLimitOnEntries(t *testing.T) {
	if problems := New().WithDenySyscalls(slices.Repeat([]string{"@known"}, 300)...).Validate(); !strings.Contains(problems.Error(), "limit of 100000 entries") {
		t.Errorf("got %q", problems.Error())
	}
}

func randomSyscalls(random *rand.Rand) (s sysrule.Set) {
	rule := func(name string) sysrule.Rule {
		r := callRule(name, []sysrule.Action{sysrule.Allow, sysrule.Log, sysrule.Deny, sysrule.Deny, sysrule.Kill}[random.IntN(5)])
		if r.Action == sysrule.Deny {
			r.Errno = []sysrule.Value{"", "EPERM", "EIO"}[random.IntN(3)]
		}
		return r
	}
	if random.IntN(2) == 0 {
		s.Default = rule("")
	}
	for range random.IntN(5) {
		r := rule([]string{"socket", "@network-io", "mount", "clone3"}[random.IntN(4)])
		if random.IntN(2) == 0 {
			r.Args = []sysrule.ArgCondition{{Index: random.IntN(2), Max: sysrule.Value(fmt.Sprint(random.IntN(6)))}}
		}
		s.Rules = append(s.Rules, r)
	}
	return mergeSyscalls(s, sysrule.Set{})
}

func mergeSyscalls(a, b sysrule.Set) sysrule.Set {
	return Merge(Policy{Syscalls: a}, Policy{Syscalls: b}).Syscalls
}

func TestSyscallMergeLaws(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		a, b, c := randomSyscalls(random), randomSyscalls(random), randomSyscalls(random)
		if !reflect.DeepEqual(mergeSyscalls(mergeSyscalls(a, b), c), mergeSyscalls(a, mergeSyscalls(b, c))) || !reflect.DeepEqual(mergeSyscalls(a, a), a) {
			t.Fatalf("seed %d: merge is not associative and idempotent", seed)
		}
		forward, _ := systable.Resolve(mergeSyscalls(a, b), host.AMD64, true)
		backward, _ := systable.Resolve(mergeSyscalls(b, a), host.AMD64, true)
		for i, call := range forward.Calls {
			for one := range call.Cases(nil) {
				if slices.ContainsFunc(slices.Collect(backward.Calls[i].Cases(one.When)), func(other systable.Case) bool { return other.Effect != one.Effect }) {
					t.Fatalf("seed %d: the order of rules changes %s where %v", seed, call.Name, one.When)
				}
			}
		}
	}
}
