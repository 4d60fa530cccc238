package learn

import (
	"cmp"
	"path"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/remedy"
	"github.com/cordonc/cordonc/internal/sandbox/supervise"
	"github.com/cordonc/cordonc/policy"
)

// judgeStart finds a file that the command missed because the caller's directory is hidden, so that it started in another.
func (r *Report) judgeStart(a supervise.Attempt) (Refusal, bool) {
	start, cwd, name := r.policy.WorkingDir, r.locate(r.policy.Host.Cwd), path.Clean(a.Path)
	if a.Found || start == cwd || r.policy.Policy.WorkingDir.Text != "" || !paths.Within(name, start) || r.isBroad(cwd) ||
		r.kind(name) != host.Missing || r.kind(paths.Rebase(name, start, cwd)) == host.Missing {
		return Refusal{}, false
	}
	return Refusal{Access: policy.Reading, Subject: cwd, grant: cwd, kind: policy.ReadOnly}, true
}

func (r *Report) judgeFile(a supervise.Attempt) (Refusal, bool) {
	view := viewOf(r.policy, a)
	if a.Op == supervise.Bind {
		r.sockets[view.Path], a.Op = true, supervise.Add
	}
	if !a.Refused && !r.isRefused(a, view) || isNoise(view.Path) {
		return Refusal{}, false
	}
	// The sandbox may lack the links on the way, so the host is asked about the path as it was written.
	file := cmp.Or(view.Source, view.Path)
	kind := r.kind(file)
	if kind == host.Link && a.Follows {
		kind = r.kind(r.policy.Locator()(file))
	}
	exists := kind != host.Missing
	if view.Rule == nil || !view.Private() {
		if pointless(a.Op, exists, r.kind(path.Dir(file)+"/.").IsDir()) {
			return Refusal{}, false
		}
	}

	refusal := Refusal{Access: policy.Reading, Subject: view.Path, grant: view.Path}
	if a.Op == supervise.Dial {
		refusal.Access = policy.Connecting
	} else if writes(a.Op) && kind != host.Device {
		refusal.Access = policy.Writing
	}
	refusal.kind = remedy.Grant(refusal.Access, kind)
	if changesName(a.Op, exists) {
		refusal.grant = path.Dir(view.Path)
	}
	switch {
	case view.Rule != nil && (view.Rule.Effect == policy.EffectDeny || writes(a.Op)):
		refusal.Reason, refusal.protected = describe(view.Rule), true
	case view.Asks() && !a.Refused && a.Op != supervise.Execute && a.Op != supervise.Dial:
		refusal.Reason = "the ask block denies it"
	case view.Grant != nil && view.Grant.Renames():
		refusal.Reason = "it lies in the mount at " + view.Grant.At.String()
	case r.isBroad(refusal.grant):
		refusal.Reason = "that would take all of " + r.fromHome(refusal.grant)
	default:
		return refusal, true
	}
	refusal.grant = ""
	return refusal, true
}

func describe(rule *policy.Rule) string {
	switch at := rule.Entry.At; {
	case rule.Cause == policy.PolicyFile:
		return "it is one of the policy's own files"
	case at.InPreset():
		return rule.Effect.String() + " in " + at.Filename()
	default:
		return rule.Effect.String() + " at " + at.String()
	}
}

// isRefused reports whether the sandbox stands in the way of an attempt, if the host has what it is after.
func (r *Report) isRefused(a supervise.Attempt, view policy.View) bool {
	needed := policy.CanRead
	if writes(a.Op) {
		needed = policy.CanWrite
	}
	switch {
	case a.Op == supervise.Probe:
		// What a mount covers is found, and is no regular file. Programs that list a directory do not follow links.
		return (!a.Found || a.Follows && view.Rule != nil) && (view.Source == "" || view.Access == policy.NoAccess)
	case a.Op == supervise.Dial && view.Source != "":
		return view.Access == policy.NoAccess || view.Grant.Kind != policy.Socket && !r.sockets[view.Path]
	case view.Asks() && a.Op == supervise.Execute:
		return true // No answer lets a program run.
	case view.Asks():
		verdict, _ := r.policy.AskVerdict(view, needed, r.kind(view.Source).IsDir())
		return verdict == policy.Deny
	case view.Source != "" || view.Rule != nil && view.Granted > policy.NoAccess:
		return view.Access < needed
	case a.Op == supervise.Add || a.Op == supervise.Create || a.Op == supervise.Replace:
		return view.Access < needed || !a.DirFound
	}
	return !a.Found
}
