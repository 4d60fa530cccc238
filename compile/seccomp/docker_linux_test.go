package seccomp_test

import (
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/testenv/seccomptest"
	"github.com/cordonc/cordonc/policy"
)

const native = host.Arch(runtime.GOARCH)

// edges are values around those that Docker's profile and the baseline test for.
func edges() (values []uint64) {
	for small := range uint64(64) {
		values = append(values, small, 0x5400+small, 0x20000+small, 1<<(small%32), 0xffffffff-small)
	}
	return values
}

// isRecent reports whether the machine's libseccomp may lack a name for the call.
func isRecent(call systable.Entry) bool {
	return call.Number > 448 || call.Name == "uretprobe" || call.Name == "uprobe"
}

func TestDockersProfileAgreesWithLibseccomp(t *testing.T) {
	file, spec := seccomptest.DockerProfile(t)
	table := tableOf(t, seccomptest.LoadProfile(t, file), native)
	ours := programOf(t, table)
	theirs := seccomptest.Decode(t, seccomptest.NewLibseccomp(t).Compile(t, spec, native, seccomptest.Tree))
	listed := map[string]bool{}
	for _, rule := range spec.Syscalls {
		for _, name := range rule.Names {
			listed[name] = len(rule.Args) == 0
		}
	}
	for _, call := range table.Calls {
		for _, value := range edges() {
			got, want := run(ours, table, call.Name, systable.Args{value}), run(theirs, table, call.Name, systable.Args{value})
			// The library may have no name for a recent call, and never answers ENOSYS of its own accord.
			if isRecent(call) && want == eperm {
				if want = got; (got == allowed) != listed[call.Name] {
					t.Fatalf("%s: got %v", call.Name, got)
				}
			}
			if got != want {
				t.Fatalf("%s(%#x): got %v, libseccomp %v", call.Name, value, got, want)
			}
		}
	}
}

func TestDockersProfileCompilesSmallAndShallow(t *testing.T) {
	file, _ := seccomptest.DockerProfile(t)
	program := programOf(t, tableOf(t, seccomptest.LoadProfile(t, file), host.AMD64))
	mean, worst := program.Cost(host.AMD64)
	t.Logf("%d instructions, %.2f executed on average, %d at worst", len(program), mean, worst)
	if len(program) > 107 || mean > 9.5 || worst > 15 {
		t.Error("the limits are 107, 9.5 and 15")
	}
}

func TestBaselineIsDockersProfileLessTerminalInjection(t *testing.T) {
	file, _ := seccomptest.DockerProfile(t)
	for _, arch := range arches {
		docker, baseline := tableOf(t, seccomptest.LoadProfile(t, file), arch), tableOf(t, policy.New(), arch)
		for i, call := range baseline.Calls {
			for ours := range call.Cases(nil) {
				for theirs := range docker.Calls[i].Cases(ours.When) {
					args, _ := theirs.When.Example()
					injects := call.Name == "ioctl" && (args[1] == 0x5412 || args[1] == 0x541c)
					if ours.Action.Blocks() != (theirs.Action.Blocks() || injects) {
						t.Errorf("%s: %s%#x: the baseline says %v, Docker %v", arch, call.Name, args, ours.Effect, theirs.Effect)
					}
				}
			}
		}
	}
}

func TestBaselineAsJSONAgreesWithItsBPF(t *testing.T) {
	table := tableOf(t, policy.New(), native)
	ours := programOf(t, table)
	theirs := seccomptest.Decode(t, seccomptest.NewLibseccomp(t).Compile(t, must(seccomp.Spec(table))(t), native, seccomptest.Tree))
	for _, call := range table.Calls {
		for _, value := range edges() {
			args := systable.Args{value, value | 1<<32}
			if got, want := run(theirs, table, call.Name, args), run(ours, table, call.Name, args); got != want && !isRecent(call) {
				t.Fatalf("%s%#x: JSON says %v, BPF %v", call.Name, args, got, want)
			}
		}
	}
}

func TestJSONReadsBackAsAProfile(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 4))
		s := newSample(random, 4, 1)
		// A range under a mask of many scattered bits comes back as more masks than one call may have.
		s.rules = slices.DeleteFunc(s.rules, func(rule sampleRule) bool {
			return slices.ContainsFunc(rule.conditions, func(c sampleCondition) bool { return c.mask > 0xff && c.mask&(c.mask+1) != 0 })
		})
		text, problems := seccomp.JSON(tableOf(t, s.policy(), host.AMD64))
		if problems != nil {
			continue
		}
		table := tableOf(t, seccomptest.LoadProfile(t, text), host.AMD64)
		program := programOf(t, table)
		for range 100 {
			name, args := pick(random, subjectNames...), s.args(random)
			if got, want := run(program, table, name, args), s.effect(name, args); got != want {
				t.Fatalf("seed %d: %s%#x: got %v, want %v", seed, name, args, got, want)
			}
		}
	}
}
