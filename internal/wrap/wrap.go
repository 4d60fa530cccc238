// Package wrap splits a policy for build --wrap. The engine starts [Command] under the [Outer] policy, and
// that is cordonc run, which reads the [Inner] policy from [Variable] and enforces it with the landlock backend.
//
// The root package makes the split, so a target compiles the outer policy as it would any other.
package wrap

import (
	"cmp"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

const (
	// Binary is where cordonc must be, in the image or on the machine of a unit. It is static, so one copied file is enough.
	// No PATH is searched, because the command might be able to write a directory of that.
	Binary = "/usr/local/bin/cordonc"
	// Variable contains the inner policy as HCL. The command does not get it, and cannot reach the engine's copy.
	Variable = "CORDONC_POLICY"
	// Flag has cordonc run read Variable.
	Flag = "wrapped"

	// maxShipped is what Linux lets one variable contain: 32 pages, with its name, "=" and a zero.
	maxShipped = 32*4096 - len(Variable) - 2
	tempDir    = "/tmp"
)

var place = diag.Flag("wrap", "")

// Command returns the arguments that start a command under the inner policy.
func Command(command []string) []string {
	return append([]string{Binary, "run", "--backend", "landlock", "--" + Flag, "--"}, command...)
}

// Inner returns the policy to ship. It has no gap under the landlock backend, because the engine has made the mounts and
// the control group. forwardsPorts says that the engine brings listen_ports in from outside the loopback.
func Inner(r *policy.Resolved, forwardsPorts bool) policy.Policy {
	p := r.AsMounted()
	p.AcceptGaps, p.Expect, p.Ask, p.Code = nil, nil, policy.Asking{}, policy.Code{}
	_, p.WorkingDir = splitWorkingDir(r)
	_, p.Limits = splitLimits(r.Limits)
	// The engine's /tmp is private already, so it needs no stand-in.
	if view := r.Look(tempDir); view.Private() && view.Access == policy.CanWrite {
		p.Grants = append(p.Grants, policy.Grant{Kind: policy.ReadWrite, Path: policy.Path{Text: tempDir, At: place}})
	}
	if forwardsPorts {
		p.ListenPorts, p.PublishPorts = nil, slices.Concat(p.ListenPorts, p.PublishPorts)
	}
	return p
}

// Outer returns what the engine must enforce around cordonc run, given the text of the inner policy.
// It always has the baseline, which cordonc run needs; the inner policy takes it away again if the user's does.
func Outer(r *policy.Resolved, shipped []byte) policy.Policy {
	p := r.Policy
	outer := policy.Policy{
		Grants:        slices.Clip(p.Grants),
		Env:           []policy.EnvVar{{Name: Variable, Value: string(shipped), At: place}},
		PassEnv:       slices.Concat(passedNames(r), p.CredentialVariables()),
		LoopbackPorts: p.LoopbackPorts, ListenPorts: p.ListenPorts, PublishPorts: p.PublishPorts,
		Syscalls:   outerSyscalls(r),
		AcceptGaps: p.AcceptGaps,
	}
	outer.WorkingDir, _ = splitWorkingDir(r)
	outer.Limits, _ = splitLimits(r.Limits)
	if r.Network.Shared() || r.Network.Proxied() {
		outer.AllowNetwork = policy.Switch{Set: true, On: true, At: place}
	}
	return outer
}

// passedNames returns the entries of pass_env that the policy does not set or unset.
func passedNames(r *policy.Resolved) []diag.Name {
	return slices.DeleteFunc(slices.Clone(r.Policy.PassEnv), func(written diag.Name) bool {
		return !slices.ContainsFunc(r.Environment.Pass, func(passed diag.Name) bool { return passed.Text == written.Text })
	})
}

// splitWorkingDir starts cordonc run in the root, and has it change to the command's directory. The project's settings
// there have checked the policy as it was written, and may name files that the engine hides.
func splitWorkingDir(r *policy.Resolved) (outer, inner policy.Path) {
	written, view := r.Policy.WorkingDir, r.Look(r.WorkingDir)
	dir := policy.Path{Text: r.WorkingDir, At: cmp.Or(written.At, place)}
	switch {
	case written.Text == "" && (view.Source == "" || view.Grant.Origin == policy.FromBaseline):
		return policy.Path{}, policy.Path{} // The engine or the image decides.
	case view.Private():
		return written, dir // The engine has to create it.
	}
	return policy.Path{Text: "/", At: place}, dir
}

// splitLimits gives the engine the limits that need a control group or a mount. The rest apply to the command alone.
func splitLimits(all policy.Limits) (outer, inner policy.Limits) {
	inner = all
	outer.Memory, inner.Memory = all.Memory, outer.Memory
	outer.Processes, inner.Processes = all.Processes, outer.Processes
	outer.CPUs, inner.CPUs = all.CPUs, outer.CPUs
	outer.TmpfsSize, inner.TmpfsSize = all.TmpfsSize, outer.TmpfsSize
	return outer, inner
}

// outerSyscalls returns the baseline's filter with what the command is allowed beyond it, and with the
// call by which the supervisor takes a socket of the command's. The inner filter has every
// denial, and this one repeats those for scheduling and memory placement, which cordonc run never uses.
func outerSyscalls(r *policy.Resolved) sysrule.Set {
	set := sysrule.Set{Rules: []sysrule.Rule{{Name: "pidfd_getfd", Action: sysrule.Allow, At: place}}}
	for _, rule := range r.Policy.Syscalls.Rules {
		if !rule.Action.Blocks() && !rule.FromProfile {
			rule.Action = sysrule.Allow
			set.Rules = append(set.Rules, rule)
		}
	}
	for _, name := range syscalls.Expand("@resources") {
		if r.Syscalls.Decide(name).Action.Blocks() {
			set.Rules = append(set.Rules, sysrule.Rule{Name: name, Action: sysrule.Deny, At: place})
		}
	}
	return set
}

// RemainingProblems returns the problems of the outer policy, less the gaps whose entries cordonc run enforces.
func RemainingProblems(problems diag.List) diag.List {
	gaps := enforce.Gaps()
	return slices.DeleteFunc(problems, func(d diag.Diagnostic) bool {
		return slices.ContainsFunc(gaps, func(gap enforce.Gap) bool { return gap.ClosedByWrap && gap.Matches(d) })
	})
}

// Suggest offers --wrap for the gaps that it removes, and whose usual remedy is to run without an engine.
func Suggest(problems diag.List) {
	gaps := []enforce.Gap{enforce.DeniedPathCreation, enforce.LateMatch, enforce.HostSockets, enforce.AbstractSockets, enforce.WallTimeLimit, enforce.OutputLimit}
	for i, problem := range problems {
		if slices.ContainsFunc(gaps, func(gap enforce.Gap) bool { return gap.Matches(problem) }) {
			problems[i].Hint = "build with --wrap, " + problem.Hint
		}
	}
}
