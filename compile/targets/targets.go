// Package targets describes every target. Commands, settings, goldens and the docs' table of gaps all read [All].
package targets

import (
	"slices"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/bwrap"
	"github.com/cordonc/cordonc/compile/docker"
	"github.com/cordonc/cordonc/compile/kubernetes"
	"github.com/cordonc/cordonc/compile/oci"
	"github.com/cordonc/cordonc/compile/sbpl"
	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/compile/systemd"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/explain"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/policy"
)

// All returns every target, in the order shown to users.
func All() []Descriptor { return slices.Clone(all) }

var all = []Descriptor{
	{
		Name: compile.Bwrap, System: host.Linux, Search: policy.SearchAll, Domain: linuxSandbox,
		Summary: "a sh script that runs its arguments, or (json) the argument list",
		Formats: []Format{
			{Name: "script", Emit: fromBwrap(bwrap.Invocation.Script), Executable: true, FindsDirs: true},
			{Name: "json", Emit: fromBwrap(bwrap.Invocation.JSON)},
		},
		Readable: fromBwrap(bwrap.Invocation.Readable),
		Gaps: []enforce.Gap{
			enforce.DeniedPathCreation, enforce.LateMatch, enforce.HostSockets, enforce.AbstractSockets, enforce.PassEnv, enforce.SyscallFilter,
			enforce.WallTimeLimit, enforce.OutputLimit, enforce.MemoryLimit, enforce.ProcessLimit, enforce.CPULimit, enforce.ResourceLimits,
		},
	},
	{
		Name: compile.SBPL, System: host.Darwin, Search: policy.SearchAll,
		Summary:  "a profile for sandbox-exec -f",
		Formats:  []Format{{Name: "profile", Emit: fromProfile(sbpl.Profile.String)}},
		Readable: fromProfile(sbpl.Profile.Readable),
		Gaps:     []enforce.Gap{enforce.DeniedPathCreation, enforce.TmpfsOnHost, enforce.ListenBeyondLoopback, enforce.MountRename},
		Domain: explain.Domain{
			Files: explain.Enforced, Ports: explain.Enforced, DeniedHosts: explain.Enforced, MachServices: explain.Enforced,
			Hosts: explain.OnlyUnderRun, Ask: explain.OnlyUnderRun,
			Environment: explain.LeftToLaunch, Process: explain.LeftToLaunch, Limits: explain.LeftToLaunch,
		},
	},
	{
		Name: compile.Seccomp, System: host.Linux, Search: policy.SearchNothing, Domain: explain.Domain{Syscalls: explain.Enforced},
		Summary: "JSON for Docker, Podman and OCI runtimes, or (bpf, asm) the filter",
		Formats: []Format{
			{Name: "json", Emit: fromSyscalls(seccomp.JSON)},
			{Name: "bpf", Emit: fromSyscalls(seccomp.BPF)},
			{Name: "asm", Emit: fromSyscalls(seccomp.Asm)},
		},
		Readable: fromSyscalls(seccomp.Readable),
		Gaps:     []enforce.Gap{enforce.RecentSyscall},
	},
	{
		Name: compile.OCI, System: host.Linux, Search: policy.SearchAll, Domain: alwaysNewSession(linuxSandbox),
		Summary:  "a config.json that runs CMD beside an empty rootfs directory",
		Formats:  []Format{{Name: "json", Emit: fromPlan(oci.JSON)}},
		Readable: fromPlan(oci.Readable),
		Gaps: []enforce.Gap{
			enforce.DeniedPathCreation, enforce.LateMatch, enforce.HostSockets, enforce.AbstractSockets, enforce.PassEnv, enforce.RecentSyscall,
			enforce.WallTimeLimit, enforce.OutputLimit,
		},
	},
	{
		Name: compile.Systemd, System: host.Linux, Search: policy.SearchAll, Domain: alwaysNewSession(linuxSandbox), TakesWrap: true,
		Summary:  "a drop-in for a service, which runs CMD if one is given",
		Formats:  []Format{{Name: "unit", Emit: fromLaunch(systemd.DropIn)}},
		Readable: fromLaunch(systemd.Readable),
		Gaps: []enforce.Gap{
			enforce.DeniedPathCreation, enforce.LateMatch, enforce.HostSockets, enforce.AbstractSockets, enforce.HostNetwork,
			enforce.SyscallArguments, enforce.OutputLimit,
		},
	},
	{
		Name: compile.Docker, System: host.Linux, Search: policy.SearchAll, Domain: inImage(publishingPorts(alwaysNewSession(linuxSandbox))),
		Summary: "a sh script for Docker or Podman, or (compose) a Compose file",
		Formats: []Format{
			{Name: "script", Emit: docker.Script, CheckLaunch: docker.CheckLaunch, Executable: true},
			{Name: compile.Compose, Emit: docker.Compose, CheckLaunch: docker.CheckLaunch, Beside: docker.ComposeProfile},
		},
		Readable: docker.Readable,
		Gaps:     docker.Gaps(),

		TakesImage: true, TakesName: true, TakesWrap: true, ForwardsPorts: true,
	},
	{
		Name: compile.Kubernetes, System: host.Linux, Search: policy.SearchNothing, AlwaysPortable: true, Domain: inImage(pod()),
		Summary: "a Pod, its NetworkPolicy and seccomp profile, or (patch) a kustomize patch",
		Formats: []Format{
			{Name: "pod", Emit: kubernetes.Pod, CheckLaunch: kubernetes.CheckPodLaunch},
			{Name: compile.Patch, Emit: kubernetes.Patch, CheckLaunch: kubernetes.CheckPatchLaunch},
		},
		Readable: kubernetes.Readable,
		Gaps:     kubernetes.Gaps(),

		TakesImage: true, TakesName: true, TakesWrap: true, TakesVolumes: true,
	},
}

// inImage is for a container, whose programs and libraries are its image's and not your machine's.
func inImage(d explain.Domain) explain.Domain {
	d.SystemFiles = explain.FromImage
	return d
}

var linuxSandbox = explain.Domain{
	Files: explain.Enforced, DeniedHosts: explain.Enforced, Environment: explain.Enforced,
	Process: explain.Enforced, Syscalls: explain.Enforced, Limits: explain.Enforced,
	Hosts: explain.OnlyUnderRun, Ports: explain.OnlyUnderRun, Ask: explain.OnlyUnderRun,
}

func alwaysNewSession(domain explain.Domain) explain.Domain {
	domain.CallersSession = explain.Stricter
	return domain
}

func publishingPorts(domain explain.Domain) explain.Domain {
	domain.ListenPorts = explain.Enforced
	return domain
}

func pod() explain.Domain {
	domain := alwaysNewSession(linuxSandbox)
	domain.Addresses, domain.ListenPorts = explain.Enforced, explain.Enforced
	return domain
}

// fromLaunch adapts an emitter of Linux mounts.
func fromLaunch(write func(*enforce.Plan, compile.Launch) ([]byte, diag.List)) emitter {
	return func(r *policy.Resolved, launch compile.Launch) ([]byte, diag.List) {
		plan, planProblems := enforce.NewPlan(r)
		// Only the host can cause a late match, so it does not stop a build.
		planProblems = enforce.WithLateMatches(planProblems, r, diag.Warning)
		text, problems := write(plan, launch)
		return text, slices.Concat(planProblems, problems, enforce.UnseededFiles(r))
	}
}

// fromPlan is [fromLaunch] for a file whose network is all or nothing, and adds what that leaves unenforced.
func fromPlan(write func(*enforce.Plan, []string) ([]byte, diag.List)) emitter {
	return fromLaunch(func(plan *enforce.Plan, launch compile.Launch) ([]byte, diag.List) {
		text, problems := write(plan, launch.Command)
		return text, slices.Concat(problems, enforce.Unproxied(plan.Resolved), enforce.OpenAbstractSockets(plan.Resolved, "an emitted file cannot apply Landlock"))
	})
}

func fromBwrap(write func(bwrap.Invocation, []string) ([]byte, diag.List)) emitter {
	return fromPlan(func(plan *enforce.Plan, command []string) ([]byte, diag.List) {
		invocation, problems := bwrap.Compile(plan)
		text, more := write(invocation, command)
		return text, append(problems, more...)
	})
}

func fromSyscalls[Text string | []byte](write func(systable.Table) (Text, diag.List)) emitter {
	return func(r *policy.Resolved, _ compile.Launch) ([]byte, diag.List) {
		text, problems := write(r.Syscalls)
		return []byte(text), problems
	}
}

func fromProfile(write func(sbpl.Profile) string) emitter {
	return func(r *policy.Resolved, _ compile.Launch) ([]byte, diag.List) {
		profile, problems := sbpl.Compile(r)
		return []byte(write(profile)), slices.Concat(problems, enforce.Unproxied(r), enforce.UnseededFiles(r))
	}
}
