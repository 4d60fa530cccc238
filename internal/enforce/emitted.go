package enforce

import (
	"time"
	"unicode/utf8"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/policy"
)

// SnapshotNotice is what an emitted file says if [Plan.HasSnapshotOfMatches].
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

// CPUSeconds returns cpu_time as RLIMIT_CPU counts it: rounded down, but to no less than a second. Zero means no limit.
func CPUSeconds(limits policy.Limits) int64 {
	if limits.CPUTime.Value == 0 {
		return 0
	}
	return int64(max(limits.CPUTime.Value/time.Second, 1))
}

// UnwatchedLimits reports the limits that only a process beside the command can enforce.
func (p *Plan) UnwatchedLimits() diag.List {
	return append(LimitGap(WallTimeLimit, p.Limits.WallTime), LimitGap(OutputLimit, p.Limits.OutputSize)...)
}

// NotUnicode reports the paths and arguments that JSON would spell as some other name.
func (p *Plan) NotUnicode(command []string) (problems diag.List) {
	check := func(texts ...string) {
		for _, text := range texts {
			if !utf8.ValidString(text) {
				problems.Add(diag.Errorf(diag.Range{}, "JSON cannot contain %q, which is not UTF-8", text).WithHint("rename it, or use the bwrap script"))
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
			problems.Add(diag.Errorf(variable.At, "JSON cannot contain the variable %s, which is not UTF-8", variable.Name))
		}
	}
	return problems
}

// UnexpandedSource is the source of the bind that stands for an [Unexpanded] step.
// Nothing can exist under /dev/null, so the enforcer refuses to start.
func UnexpandedSource(step Step) string { return "/dev/null/unexpanded-" + step.Source }

// UnknownMatches warns that a file which lists its mounts has [Unexpanded] steps.
func (p *Plan) UnknownMatches() diag.List {
	for _, rule := range p.Rules {
		if !rule.IsLiteral() && !p.Host.Files.Complete() {
			return diag.List{diag.Warningf(rule.Entry.At, "the matches of patterns are not known, so the emitted file lists each pattern and refuses to start").
				WithHint("build on the machine that runs the sandbox, or use the bwrap script")}
		}
	}
	return nil
}

// UncreatedDirs warns of the directories that ensure_dir() asks for, in a file that cannot create them.
func (p *Plan) UncreatedDirs() (warnings diag.List) {
	for _, grant := range p.Grants {
		if grant.Ensure && grant.File == host.Missing {
			warnings.Add(diag.Warningf(grant.At, "the directory does not exist, and an emitted file cannot create it").WithHint("create it before the sandbox starts"))
		}
	}
	return warnings
}

// UnseededFiles warns of the missing files that ensure_dir() asks for, which only cordonc run writes.
func UnseededFiles(r *policy.Resolved) (warnings diag.List) {
	for _, file := range FilesToSeed(r) {
		if kind, _ := r.Host.Files.Kind(file.Path); kind != host.File && file.Text != "" {
			warnings.Add(diag.Warningf(file.At, "an emitted file does not create %q", file.Name).WithHint("start the sandbox once with cordonc run, which does"))
		}
	}
	return warnings
}

// fixedPath is PATH where the caller's cannot be passed, or the caller has none.
const fixedPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Unproxied warns of the entries that an emitted file leaves closed, because only a running proxy or supervisor can enforce them.
func Unproxied(r *policy.Resolved) (warnings diag.List) {
	n := &r.Network
	warnings = Unasked(r, "an emitted file cannot ask")
	if n.Shared() {
		return warnings
	}
	closed := func(at diag.Range, consequence string) {
		warnings.Add(diag.Warningf(at, "an emitted file has no proxy, so %s", consequence).WithHint("use cordonc run"))
	}
	switch {
	case n.AnyHost && len(n.Deny.List) > 0:
		closed(n.Deny.List[0].Entry.At, "to enforce deny_hosts it closes the network")
	case n.AnyHost:
		closed(n.Endpoints.List[0].Entry.At, "to enforce an endpoint it closes the network")
	case len(n.Allow.List) > 0:
		closed(n.Allow.List[0].Entry.At, "nothing in allow_hosts can be reached")
	}
	if !n.AnyHost && len(n.Endpoints.List) > 0 {
		closed(n.Endpoints.List[0].Entry.At, "no endpoint can be reached")
	}
	// On macOS the loopback is shared, and a profile names its ports.
	if r.Host.OS == host.Darwin {
		return warnings
	}
	if len(n.LoopbackPorts) > 0 {
		closed(n.LoopbackPorts[0].At, "nothing in loopback_ports can be reached")
	}
	if ports := r.Policy.ListenPorts; len(ports) > 0 {
		closed(ports[0].At, "your machine cannot reach listen_ports")
	}
	if len(n.PublishPorts) > 0 {
		closed(n.PublishPorts[0].At, "nothing can reach publish_ports")
	}
	return warnings
}

// OpenAbstractSockets reports the gap of a Linux sandbox that has the host's network and no Landlock scope.
// Cordon leaves these sockets open too, and its JSON cannot accept a gap, so there it is a warning.
func OpenAbstractSockets(r *policy.Resolved, cause string) diag.List {
	if !r.AllowNetwork {
		return nil
	}
	gap := AbstractSockets.At(r.Policy.AllowNetwork.At, "%s, so your machine's abstract sockets are open to a command that shares its network", cause)
	if r.Form == gapname.GivenInCordonJSON {
		gap.Level = diag.Warning
	}
	return diag.List{gap}
}

// Unasked returns a warning for a target, or a machine, that refuses what the policy would ask about.
func Unasked(r *policy.Resolved, why string) diag.List {
	if !r.Policy.Ask.Block.On {
		return nil
	}
	return diag.List{diag.Warningf(r.Policy.Ask.Block.At, "%s, so all that the ask block covers is refused", why).
		WithHint("use cordonc run on Linux 5.19 or later, or grant what the command needs")}
}
