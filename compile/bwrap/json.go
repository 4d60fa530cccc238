package bwrap

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/jsonfmt"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/systable"
)

// JSON returns the whole argument list as an array, from "bwrap" to the command, if there is one.
func (i Invocation) JSON(command []string) ([]byte, diag.List) {
	plan := i.Plan
	env, problems := plan.FixedEnv()
	problems = slices.Concat(plan.UnknownMatches(), problems, plan.NotUnicode(command), plan.EnvNotUnicode(), i.cgroupGaps(), plan.UnwatchedLimits(),
		enforce.LimitGap(enforce.ResourceLimits, plan.Limits.CPUTime),
		enforce.LimitGap(enforce.ResourceLimits, plan.Limits.OpenFiles),
		enforce.LimitGap(enforce.ResourceLimits, plan.Limits.FileSize))
	for _, at := range systable.Places(plan.Policy.Syscalls) {
		problems.Add(enforce.SyscallFilter.At(at, "an argument list cannot contain this syscall rule"))
	}
	warning := diag.Warningf(diag.Range{}, "an argument list cannot carry the syscall filter or clean bwrap's own environment").
		WithHint("start bwrap with an empty environment, and give --seccomp the file from --target seccomp --format bpf")
	warning.Detail = "the command can make any system call, and read bwrap's environment in /proc/1/environ"
	if plan.HasSnapshotOfMatches() {
		problems.Add(diag.Warningf(diag.Range{}, "%s", enforce.SnapshotNotice))
	}
	problems.Add(warning)

	args := append([]string{"bwrap"}, i.Args()...)
	if plan.NewSession {
		args = append(args, "--new-session")
	}
	args = append(args, "--chdir", plan.WorkingDir, "--clearenv")
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		args = append(args, setenv(name, value).Args...)
	}
	if len(command) > 0 {
		args = append(append(args, "--"), command...)
	}
	text, err := jsonfmt.Indented(args)
	if err != nil {
		problems.Add(diag.Errorf(diag.Range{}, "%v", err))
	}
	return text, slices.Concat(problems, i.checkRoom(3*len(env)+len(command)), plan.UncreatedDirs())
}

func (i Invocation) cgroupGaps() diag.List {
	limits := i.Plan.Limits
	return slices.Concat(enforce.LimitGap(enforce.MemoryLimit, limits.Memory), enforce.LimitGap(enforce.ProcessLimit, limits.Processes), enforce.LimitGap(enforce.CPULimit, limits.CPUs))
}

// checkRoom reports that more arguments would be too many, unless Compile has said so already.
func (i Invocation) checkRoom(more int) diag.List {
	if len(i.checkLength(0)) > 0 {
		return nil
	}
	return i.checkLength(more)
}
