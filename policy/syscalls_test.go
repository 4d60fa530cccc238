package policy

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/host"
)

func callRule(name string, action SyscallAction, args ...ArgCondition) SyscallRule {
	return SyscallRule{Name: name, Action: action, Args: args}
}

func TestSyscallDecisions(t *testing.T) {
	const newUser, tiocsti, tcgets = 0x10000000, 0x5412, 0x5401
	base, open := New(), New().WithBaseline(false)
	allowlist := base.WithSyscallDefault(SyscallDeny)
	noIPv6 := callRule("socket", SyscallDeny, ArgCondition{Equals: "AF_INET6"})
	noUsers := callRule("clone", SyscallDeny, ArgCondition{Mask: "CLONE_NEWUSER | CLONE_NEWNS", NotEquals: "0"})
	butChown := SyscallRule{Name: "@system-service", Action: SyscallAllow, Except: []Name{{Text: "@chown"}}}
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

		{base.AllowSyscalls("mount"), call("mount"), "allow: mount is allowed by a rule"},
		{base.AllowSyscalls("@mount"), call("mount"), "deny"},
		{base.WithSyscallRule(SyscallRule{Name: "mount", Action: SyscallAllow, FromProfile: true}), call("mount"), "deny"},
		{base.AllowSyscalls("mount").DenySyscalls("@mount"), call("mount"), "deny: mount is denied with EPERM as part of @mount"},
		{base.AllowSyscalls("mount").WithSyscallRule(callRule("@mount", SyscallLog)), call("mount"), "allow: mount is allowed and logged"},
		{base.WithSyscallRule(callRule("unshare", SyscallAllow, ArgCondition{Equals: "CLONE_NEWUSER"})), call("unshare", newUser), "allow"},
		{base.WithSyscallRule(callRule("unshare", SyscallAllow, ArgCondition{Equals: "CLONE_NEWUSER"})), call("unshare", 0x20000), "deny"},
		{base.WithSyscallDefault(SyscallKill), call("mount"), "deny: mount is fatal by the default"},

		{allowlist.AllowSyscalls("ioctl"), call("ioctl", 0, tcgets), "allow"},
		{allowlist.AllowSyscalls("ioctl"), call("ioctl", 0, 1<<32|tiocsti), "deny"},
		{base.WithSyscallRule(callRule("ioctl", SyscallAllow, ArgCondition{Index: 1, Equals: "TIOCSTI"})), call("ioctl", 0, tiocsti), "allow"},

		{allowlist.WithSyscallRule(butChown), call("fchown"), "deny: fchown is denied with EPERM by the default"},
		{allowlist.WithSyscallRule(butChown).AllowSyscalls("fchown"), call("fchown"), "allow"},
		{allowlist.WithSyscallRule(butChown), call("clone3"), "deny: clone3 is denied with ENOSYS by the baseline"},
		{allowlist.AllowSyscalls("read"), call("faccessat2"), "deny: faccessat2 is denied with ENOSYS"},
		{allowlist.AllowSyscalls("mseal"), call("faccessat2"), "deny: faccessat2 is denied with EPERM"},

		{open.DenySyscalls("ptrace"), call("io_uring_setup"), "allow"},
		{base.AllowSyscalls("io_uring_setup"), call("io_uring_setup"), "allow"},
		{base.AllowSyscalls("io_uring_setup").WithSyscallRule(noIPv6), call("io_uring_setup"), "deny"},
		{open.DenySyscalls("openat"), call("io_uring_enter"), "deny: io_uring_enter is denied with EPERM because it could get round the filter on openat"},
		{open.WithSyscallDefault(SyscallDeny).AllowSyscalls("@aio", "openat"), call("io_uring_setup"), "deny"},
		{open.WithSyscallRule(noUsers), call("clone3"), "deny: clone3 is denied with ENOSYS"},
		{open.WithSyscallRule(noUsers).AllowSyscalls("clone3"), call("clone3"), "allow"},

		{open.WithSyscallRule(callRule("openat", SyscallDeny, ArgCondition{Equals: "AT_FDCWD"})), call("openat", 0xffffff9c), "deny"},
		{open.WithSyscallRule(callRule("fchmod", SyscallDeny, ArgCondition{Index: 1, Equals: "0777"})), call("fchmod", 3, 1<<16|0o777), "deny"},
		{open.WithSyscallRule(noIPv6), call("socket", 2), "allow"},
	} {
		table, problems := c.policy.SyscallTable(host.AMD64)
		decision := table.Decide(c.query)
		if got := fmt.Sprintf("%s: %s", decision.Verdict, decision.Reason); problems.Err() != nil || !strings.HasPrefix(got, c.want) {
			t.Errorf("%v under %v: got %q, want %q (%v)", c.query, c.policy.Syscalls.Places(), got, c.want, problems)
		}
	}
}

func TestSyscallProblems(t *testing.T) {
	deny := func(name string, args ...ArgCondition) SyscallRule { return callRule(name, SyscallDeny, args...) }
	for want, rule := range map[string]SyscallRule{
		`did you mean "ptrace"?`:             deny("ptrase"),
		`did you mean "@system-service"?`:    deny("@system_service"),
		`did you mean "AF_INET6"?`:           deny("socket", ArgCondition{Equals: "af_inet6"}),
		`did you mean "EACCES"?`:             {Name: "read", Action: SyscallDeny, Errno: "EACCESS"},
		"errno applies only to":              {Name: "read", Action: SyscallKill, Errno: "EPERM"},
		"must be allow, log, deny or kill":   callRule("read", SyscallNotify),
		"index is 0 to 5":                    deny("socket", ArgCondition{Index: 6, Equals: "1"}),
		"needs equals":                       deny("socket", ArgCondition{Mask: "1"}),
		"which has 32 bits":                  deny("socket", ArgCondition{Equals: "0x100000002"}),
		"outside the mask":                   deny("socket", ArgCondition{Mask: "1", Equals: "2"}),
		"leaves no bit":                      deny("openat", ArgCondition{Index: 2, Mask: "O_RDONLY", Equals: "0"}),
		"cannot be a bound":                  deny("kill", ArgCondition{Max: "-1"}),
		"meet all of these":                  deny("socket", ArgCondition{Equals: "1"}, ArgCondition{Equals: "2"}),
		"no arguments of mmap":               deny("mmap", ArgCondition{Index: 2, Mask: "3", Equals: "1"}, ArgCondition{Index: 2, Mask: "5", Equals: "4"}),
		"known constant on arm64":            deny("mmap", ArgCondition{Index: 3, Mask: "MAP_32BIT", NotEquals: "0"}),
		"warning: socket has no argument 3":  deny("socket", ArgCondition{Index: 3, Equals: "1"}),
		"warning: fchown is still allowed, ": {Name: "@chown", Action: SyscallAllow, Except: []Name{{Text: "fchown"}}},
	} {
		if _, problems := New().WithSyscallRule(rule).SyscallTable(host.ARM64); !strings.Contains(problems.Error(), want) {
			t.Errorf("got %q, want %q", problems.Error(), want)
		}
	}
	if _, problems := New().DenySyscalls("open", "fork").SyscallTable(host.ARM64); len(problems) > 0 {
		t.Errorf("calls that only amd64 has: %v", problems)
	}
}

func TestTangledConditionsHitALimit(t *testing.T) {
	p := New()
	for bit := range 17 {
		flag := SyscallValue(fmt.Sprint(uint64(1) << bit))
		p = p.WithSyscallRule(callRule("mremap", SyscallDeny, ArgCondition{Mask: flag, Equals: flag}, ArgCondition{Index: 1, Mask: flag, Equals: flag}))
	}
	if _, problems := p.SyscallTable(host.AMD64); !strings.Contains(problems.Error(), "outgrow the limit") {
		t.Errorf("got %q", problems.Error())
	}
}

func TestGroupsCountTowardsTheLimitOnEntries(t *testing.T) {
	if problems := New().DenySyscalls(slices.Repeat([]string{"@known"}, 300)...).Validate(); !strings.Contains(problems.Error(), "limit of 100000 entries") {
		t.Errorf("got %q", problems.Error())
	}
}

func randomSyscalls(random *rand.Rand) (s Syscalls) {
	rule := func(name string) SyscallRule {
		r := callRule(name, []SyscallAction{SyscallAllow, SyscallLog, SyscallDeny, SyscallDeny, SyscallKill}[random.IntN(5)])
		if r.Action == SyscallDeny {
			r.Errno = []SyscallValue{"", "EPERM", "EIO"}[random.IntN(3)]
		}
		return r
	}
	if random.IntN(2) == 0 {
		s.Default = rule("")
	}
	for range random.IntN(5) {
		r := rule([]string{"socket", "@network-io", "mount", "clone3"}[random.IntN(4)])
		if random.IntN(2) == 0 {
			r.Args = []ArgCondition{{Index: random.IntN(2), Max: SyscallValue(fmt.Sprint(random.IntN(6)))}}
		}
		s.Rules = append(s.Rules, r)
	}
	return s.merge(Syscalls{})
}

func TestSyscallMergeLaws(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		a, b, c := randomSyscalls(random), randomSyscalls(random), randomSyscalls(random)
		if !reflect.DeepEqual(a.merge(b).merge(c), a.merge(b.merge(c))) || !reflect.DeepEqual(a.merge(a), a) {
			t.Fatalf("seed %d: merge is not associative and idempotent", seed)
		}
		forward, _ := a.merge(b).resolve(host.AMD64, true)
		backward, _ := b.merge(a).resolve(host.AMD64, true)
		for i, call := range forward.Calls {
			for one := range call.Cases(nil) {
				if slices.ContainsFunc(slices.Collect(backward.Calls[i].Cases(one.When)), func(other SyscallCase) bool { return other.SyscallEffect != one.SyscallEffect }) {
					t.Fatalf("seed %d: the order of rules changes %s where %v", seed, call.Name, one.When)
				}
			}
		}
	}
}
