package enforce

import (
	"unicode/utf8"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// SnapshotNotice is what an emitted file says if [Plan.HoldsPatterns].
const SnapshotNotice = "This file hides only the denied paths that existed when it was built. Build it again when files are added."

// FixedEnv returns the environment of a file that cannot read its caller's, and the gap in that.
func (p *Plan) FixedEnv() (pairs []string, gaps diag.List) {
	for _, name := range p.Environment.Pass {
		if name.At.File != nil {
			gaps.Add(PassEnv.At(name.At, "%s cannot be passed on", name.Text))
		}
	}
	return p.Environment.Values(map[string]string{"PATH": fixedPath}), gaps
}

// LimitGap reports a limit that is set as the given gap.
func LimitGap[T ~int64](gap Gap, limit policy.Limit[T]) diag.List {
	if limit.Value == 0 {
		return nil
	}
	return diag.List{gap.At(limit.At, "this limit is not enforced")}
}

// UnwatchedLimits reports the limits that only a process beside the command can keep.
func (p *Plan) UnwatchedLimits() diag.List {
	return append(LimitGap(WallTimeLimit, p.Limits.WallTime), LimitGap(OutputLimit, p.Limits.OutputSize)...)
}

// NotUnicode reports the paths and arguments that JSON would spell as some other name.
func (p *Plan) NotUnicode(command []string) (problems diag.List) {
	check := func(texts ...string) {
		for _, text := range texts {
			if !utf8.ValidString(text) {
				problems.Add(diag.Errorf(diag.Range{}, "JSON cannot hold %q, which is not UTF-8", text).WithHint("rename it, or use the bwrap script"))
			}
		}
	}
	for _, step := range p.Steps {
		check(step.Path, step.Source)
	}
	check(p.WorkingDir)
	check(command...)
	return problems
}

// EnvNotUnicode is [Plan.NotUnicode] for the variables that the policy sets.
func (p *Plan) EnvNotUnicode() (problems diag.List) {
	for _, variable := range p.Environment.Set {
		if !utf8.ValidString(variable.Name + variable.Value) {
			problems.Add(diag.Errorf(variable.At, "JSON cannot hold the variable %s, which is not UTF-8", variable.Name))
		}
	}
	return problems
}

// UnexpandedSource is the source of the bind that stands for an [Unexpanded] step.
// Nothing can exist under /dev/null, so the enforcer refuses to start.
func UnexpandedSource(step Step) string { return "/dev/null/unexpanded-" + step.Source }

// UncreatedDirs warns of the directories that ensure_dir() asks for, in a file that cannot create them.
func (p *Plan) UncreatedDirs() (warnings diag.List) {
	for _, grant := range p.Grants {
		if grant.Ensure && grant.File == host.Missing {
			warnings.Add(diag.Warningf(grant.At, "the directory does not exist, and this output cannot create it").WithHint("create it before the sandbox starts"))
		}
	}
	return warnings
}

// fixedPath is PATH where the caller's cannot be passed, or the caller has none.
const fixedPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
