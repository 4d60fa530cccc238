package seccomp_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/testenv/seccomptest"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

var (
	allowed = systable.Effect{Action: sysrule.Allow}
	killed  = systable.Effect{Action: sysrule.Kill}
	eperm   = systable.Effect{Action: sysrule.Deny, Errno: 1}
	enosys  = systable.Effect{Action: sysrule.Deny, Errno: 38}
	arches  = []host.Arch{host.AMD64, host.ARM64}
)

func programOf(t testing.TB, table systable.Table) seccomptest.Program {
	t.Helper()
	return seccomptest.Decode(t, must(seccomp.BPF(table))(t))
}

func run(program seccomptest.Program, table systable.Table, name string, args systable.Args) systable.Effect {
	call, _ := table.Call(name)
	return program.Run(seccomptest.AuditArch(table.Arch), call.Number, args).Effect
}

func TestBPFAndDecideAgreeWithTheModel(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		s := newSample(random, 14, 3)
		table := tableOf(t, s.policy(), arches[seed%2])
		program := programOf(t, table)
		for range 200 {
			name, args := pick(random, subjectNames...), s.args(random)
			want := s.effect(name, args)
			if got := run(program, table, name, args); got != want {
				t.Fatalf("seed %d: %s%#x: the filter says %v, the model %v", seed, name, args, got, want)
			}
			if got := table.Decide(name, args[:]...); got.Action.Blocks() != want.Action.Blocks() {
				t.Fatalf("seed %d: %s%#x: Decide says %q, the model %v", seed, name, args, got.Reason, want)
			}
		}
		for _, name := range subjectNames {
			call, _ := table.Call(name)
			for c := range call.Cases(nil) {
				if args, _ := c.When.Example(); s.effect(name, args) != c.Effect {
					t.Fatalf("seed %d: %s%#x is no example of %v", seed, name, args, c)
				}
			}
		}
	}
}

// Hundreds of calls with errnos of their own take the program far beyond the reach of a conditional jump.
func TestEveryNumberReachesItsOwnCase(t *testing.T) {
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 2))
		arch := arches[seed%2]
		p := policy.New().WithBaseline(seed%3 == 0)
		for _, call := range tableOf(t, p, arch).Calls {
			rule := sysrule.Rule{Name: call.Name, Action: sysrule.Deny, Errno: pick[sysrule.Value](random, "1", "2", "3")}
			if random.IntN(3) == 0 {
				rule.Args = []sysrule.ArgCondition{{Index: random.IntN(6), NotEquals: hex(random.Uint64N(40))}}
			}
			if random.Uint64N(12) <= seed {
				p = p.WithSyscallRule(rule)
			}
		}
		table := tableOf(t, p, arch)
		program := programOf(t, table)
		if seed == 11 && len(program) < 600 {
			t.Fatalf("%d instructions are too few to need long jumps", len(program))
		}
		for _, call := range table.Calls {
			for c := range call.Cases(nil) {
				args, _ := c.When.Example()
				got := program.Run(seccomptest.AuditArch(arch), call.Number, args)
				if got.Effect != c.Effect || got.ReadArgs && call.Branches == nil {
					t.Fatalf("seed %d: %s%#x: got %#v, want %v", seed, call.Name, args, got, c.Effect)
				}
			}
		}
	}
}

func TestOtherABIsAndUnknownNumbers(t *testing.T) {
	const amd64, i386, getpid = 0xc000003e, 0x40000003, 39
	open := policy.New().WithBaseline(false)
	baseline, denylist := policy.New(), open.WithDenySyscalls("ptrace")
	allowlist := open.WithSyscallDefault(sysrule.Kill).WithAllowSyscalls("getpid")
	for _, c := range []struct {
		name         string
		policy       policy.Policy
		arch, number uint32
		want         systable.Effect
	}{
		{"native", denylist, amd64, getpid, allowed},
		{"i386", denylist, i386, getpid, killed},
		{"x32", denylist, amd64, 0x40000000 | getpid, killed},
		{"x32's ptrace without the bit", denylist, amd64, 521, enosys},
		{"a call cancelled by a tracer", denylist, amd64, 0xffffffff, allowed},
		{"a future call under a denylist", denylist, amd64, 600, allowed},
		{"a future call under the baseline", baseline, amd64, 600, enosys},
		{"a future call under an allowlist", allowlist, amd64, 600, enosys},
		{"an unused number under the baseline", baseline, amd64, 400, eperm},
		{"clone3 under an allowlist", allowlist, amd64, 435, enosys},
	} {
		if got := programOf(t, tableOf(t, c.policy, host.AMD64)).Run(c.arch, c.number, systable.Args{}); got.Effect != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got.Effect, c.want)
		}
	}
	if raw := must(seccomp.BPF(tableOf(t, open, host.AMD64)))(t); raw != nil {
		t.Errorf("a policy that filters nothing gave %d bytes", len(raw))
	}
}

func denyIoctls(count, stride uint64) policy.Policy {
	p := policy.New().WithBaseline(false)
	for i := range count {
		p.Syscalls.Rules = append(p.Syscalls.Rules, sysrule.Rule{Name: "ioctl", Action: sysrule.Deny, Args: []sysrule.ArgCondition{{Index: 1, Equals: hex(i * stride)}}})
	}
	return p
}

func TestLongListsOfValues(t *testing.T) {
	if size := len(programOf(t, tableOf(t, denyIoctls(5000, 1), host.AMD64))); size > 20 {
		t.Errorf("5,000 neighbouring values took %d instructions", size)
	}
	table := tableOf(t, denyIoctls(2000, 3), host.AMD64)
	program := programOf(t, table)
	for request := range uint64(6100) {
		if got := run(program, table, "ioctl", systable.Args{1: request}); (got == eperm) != (request%3 == 0 && request < 6000) {
			t.Fatalf("request %d: %v", request, got)
		}
	}
	raw, problems := seccomp.BPF(tableOf(t, denyIoctls(5000, 3), host.AMD64))
	if raw != nil || !strings.Contains(problems.Error(), "at most 4096") {
		t.Errorf("got %d bytes and %q", len(raw), problems.Error())
	}
}

func TestStackedNotification(t *testing.T) {
	creating := sysrule.Rule{Name: "openat", Action: sysrule.Notify, Args: []sysrule.ArgCondition{{Index: 2, Mask: "O_CREAT", NotEquals: "0"}}}
	table := must(systable.Stacked(host.AMD64, creating))(t)
	program := programOf(t, table)
	if got := run(program, table, "openat", systable.Args{2: 0x41}); got.Action != sysrule.Notify {
		t.Errorf("a creating open: %v", got)
	}
	if got := run(program, table, "openat", systable.Args{2: 0x1}); got != allowed {
		t.Errorf("a plain open: %v", got)
	}
	if got := run(program, table, "io_uring_setup", systable.Args{}); got != eperm {
		t.Errorf("io_uring: %v", got)
	}
}

func TestLauncherNamesWhatItNeeds(t *testing.T) {
	table := tableOf(t, policy.New().WithDenySyscalls("wait4"), host.AMD64)
	if got := systable.BwrapLauncher.Check(table).Error(); !strings.Contains(got, "bpf_test.go") || !strings.Contains(got, "blocks wait4") {
		t.Errorf("bwrap: %q", got)
	}
	if problems := systable.RuncLauncher.Check(table); problems != nil {
		t.Errorf("runc: %v", problems)
	}
}
