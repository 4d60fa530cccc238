// Package oci turns a plan into the config.json of an OCI bundle.
//
// The bundle's rootfs directory must be empty: all that the command sees is mounted.
// A spec built by an unprivileged user maps that user to root in a user namespace,
// with no capabilities. Read-only mounts use "rro", which needs Linux 5.12 and
// runc 1.1 or crun 1.16. With anything older the spec does not start.
package oci

import (
	"cmp"
	"slices"

	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/jsonfmt"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/policy"
)

// version is the oldest specification that has all the fields used here.
const version = "1.0.2"

// noticeAnnotation carries what other formats say in a comment.
const noticeAnnotation = "cordonc.notice"

// Compile returns the spec that runs a command, or else sh, as the plan says.
func Compile(plan *enforce.Plan, command []string) (*specs.Spec, diag.List) {
	if len(command) == 0 {
		command = []string{"sh"}
	}
	spec, problems := Container(plan, command)
	env, envGaps := plan.FixedEnv()
	filter, filterProblems := seccomp.Spec(plan.Syscalls)
	spec.Process.Env, spec.Process.Rlimits = env, rlimits(plan.Limits)
	spec.Linux.Seccomp, spec.Linux.Resources = filter, withLimits(spec.Linux.Resources, plan.Limits)
	return spec, slices.Concat(envGaps, filterProblems, problems, systable.RuncLauncher.Check(plan.Syscalls), plan.UnwatchedLimits(), plan.EnvNotUnicode())
}

// Container returns the spec's namespaces and mounts alone, for a command that
// itself applies the policy's environment, syscall filter and limits.
func Container(plan *enforce.Plan, command []string) (*specs.Spec, diag.List) {
	spec := &specs.Spec{
		Version: version,
		Root:    &specs.Root{Path: "rootfs", Readonly: !writableRoot(plan)},
		Process: &specs.Process{Args: command, Cwd: plan.WorkingDir, NoNewPrivileges: true, Capabilities: &specs.LinuxCapabilities{}},
		Mounts:  mounts(plan),
		Linux:   &specs.Linux{},
	}
	isolate(spec.Linux, plan)
	if slices.ContainsFunc(plan.Steps, func(step enforce.Step) bool { return step.Op == enforce.Proc }) {
		spec.Linux.ReadonlyPaths = []string{"/proc"}
	}
	if plan.HasSnapshotOfMatches() {
		spec.Annotations = map[string]string{noticeAnnotation: enforce.SnapshotNotice}
	}
	return spec, slices.Concat(plan.InexactLinks("an OCI spec"), plan.UnknownMatches(), plan.NotUnicode(command))
}

// JSON returns the spec as the text of config.json.
func JSON(plan *enforce.Plan, command []string) ([]byte, diag.List) {
	spec, problems := Compile(plan, command)
	text, err := jsonfmt.Indented(spec)
	if err != nil {
		problems.Add(diag.Errorf(diag.Range{}, "%v", err))
	}
	return text, append(problems, plan.UncreatedDirs()...)
}

func writableRoot(plan *enforce.Plan) bool {
	return len(plan.Steps) > 0 && plan.Steps[0].Path == "/" && plan.Steps[0].Writable
}

func isolate(linux *specs.Linux, plan *enforce.Plan) {
	namespaces := []specs.LinuxNamespaceType{specs.MountNamespace, specs.PIDNamespace, specs.IPCNamespace, specs.UTSNamespace, specs.CgroupNamespace}
	if !plan.AllowNetwork {
		namespaces = append(namespaces, specs.NetworkNamespace)
	}
	if plan.Host.UID != 0 {
		// runc insists on a mapping for id 0, and an unprivileged user can map only one id.
		namespaces = append(namespaces, specs.UserNamespace)
		linux.UIDMappings = []specs.LinuxIDMapping{{HostID: uint32(plan.Host.UID), Size: 1}}
		linux.GIDMappings = []specs.LinuxIDMapping{{HostID: uint32(plan.Host.GID), Size: 1}}
	}
	for _, namespace := range namespaces {
		linux.Namespaces = append(linux.Namespaces, specs.LinuxNamespace{Type: namespace})
	}
	// Under root, the runtime's device cgroup refuses whatever is not listed. Mounts decide here.
	if plan.Host.UID == 0 && slices.ContainsFunc(plan.Steps, func(step enforce.Step) bool { return step.Op == enforce.BindDevice }) {
		linux.Resources = &specs.LinuxResources{Devices: []specs.LinuxDeviceCgroup{{Allow: true, Access: "rwm"}}}
	}
}

func rlimits(limits policy.Limits) (list []specs.POSIXRlimit) {
	add := func(name string, set bool, value int64) {
		if set {
			list = append(list, specs.POSIXRlimit{Type: name, Hard: uint64(value), Soft: uint64(value)})
		}
	}
	add("RLIMIT_CPU", limits.CPUTime.Value > 0, enforce.CPUSeconds(limits))
	add("RLIMIT_FSIZE", limits.FileSize.Value > 0, int64(limits.FileSize.Value))
	add("RLIMIT_NOFILE", limits.OpenFiles.Value > 0, int64(limits.OpenFiles.Value))
	return list
}

// withLimits adds the limits that need a cgroup to the resources, which may be nil.
func withLimits(r *specs.LinuxResources, limits policy.Limits) *specs.LinuxResources {
	memory, processes := int64(limits.Memory.Value), int64(limits.Processes.Value)
	if memory == 0 && processes == 0 && limits.CPUs.Value == 0 {
		return r
	}
	r = cmp.Or(r, &specs.LinuxResources{})
	if memory > 0 {
		// Swap counts memory and swap together.
		r.Memory = &specs.LinuxMemory{Limit: &memory, Swap: &memory}
	}
	if processes > 0 {
		r.Pids = &specs.LinuxPids{Limit: &processes}
	}
	if cpus := limits.CPUs.Value; cpus > 0 {
		r.CPU = &specs.LinuxCPU{Quota: new(cpus.Quota().Microseconds()), Period: new(uint64(policy.CPUPeriod.Microseconds()))}
	}
	return r
}
