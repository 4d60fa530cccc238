package bench

import (
	"encoding/json"
	"runtime"
	"testing"

	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/testenv/seccomptest"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// BenchmarkSeccompFilter compiles the same profiles with cordonc and libseccomp, and counts
// the instructions of each program and those it executes for the calls 0 to 450.
func BenchmarkSeccompFilter(b *testing.B) {
	const arch = host.Arch(runtime.GOARCH)
	library := seccomptest.NewLibseccomp(b)
	dockerFile, dockerSpec := seccomptest.DockerProfile(b)
	open := policy.New().WithBaseline(false)
	type profile struct {
		name string
		file []byte
		spec *specs.LinuxSeccomp
	}
	plain := func(name string, p policy.Policy) profile {
		table, _ := p.SyscallTable(arch)
		spec, _ := seccomp.Spec(table)
		file, err := json.Marshal(spec)
		if err != nil {
			b.Fatal(err)
		}
		return profile{name, file, spec}
	}

	for _, p := range []profile{
		{"docker", dockerFile, dockerSpec},
		plain("system-service", open.WithSyscallDefault(sysrule.Deny).WithAllowSyscalls("@system-service")),
		plain("denylist", open.WithDenySyscalls("@privileged", "@debug", "@mount")),
	} {
		report := func(name string, raw []byte) {
			b.Run(p.name+"/"+name, func(b *testing.B) {
				program := seccomptest.Decode(b, raw)
				mean, worst := program.Cost(arch)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(len(program)), "size")
				b.ReportMetric(mean, "mean")
				b.ReportMetric(float64(worst), "worst")
			})
		}
		report("cordonc", filterOf(b, seccomptest.LoadProfile(b, p.file), arch))
		report("libseccomp", library.Compile(b, p.spec, arch, seccomptest.List))
		report("libseccomp-tree", library.Compile(b, p.spec, arch, seccomptest.Tree))
	}
}

// BenchmarkSeccompBaseline is what the default filter adds to the start of every sandbox.
func BenchmarkSeccompBaseline(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		filterOf(b, policy.New(), host.AMD64)
	}
}

func filterOf(b *testing.B, p policy.Policy, arch host.Arch) []byte {
	table, problems := p.SyscallTable(arch)
	raw, more := seccomp.BPF(table)
	if err := append(problems, more...).Err(); err != nil {
		b.Fatal(err)
	}
	return raw
}
