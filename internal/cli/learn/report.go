package learn

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/remedy"
	"github.com/cordonc/cordonc/internal/sandbox/supervise"
	"github.com/cordonc/cordonc/policy"
)

// Refusal is one thing that the command tried and was refused.
type Refusal struct {
	Access policy.Action `json:"access"`
	// Subject is a path, HOST:PORT or the name of a system call.
	Subject string `json:"subject"`
	// Reason is set if something other than the lack of a line refused it, and no line would help.
	Reason string `json:"reason,omitzero"`

	// attribute and entry are the line that would allow it. entry is a path if isPath, and otherwise HCL.
	attribute, entry string
	isPath           bool
}

// Report gathers the refusals of one run.
type Report struct {
	policy *policy.Resolved
	places
	recent   recent
	refusals map[Refusal]bool
	// sockets are the names that the command made, and so may connect to.
	sockets map[string]bool
	// omitted counts the refusals beyond the most that are kept.
	omitted int
}

// NewReport returns the report for a run under the policy.
func NewReport(r *policy.Resolved) *Report {
	return &Report{policy: r.Supervised(), places: placesOf(r), recent: recent{}, refusals: map[Refusal]bool{}, sockets: map[string]bool{}}
}

// Observe takes in an attempt, before it is made.
func (r *Report) Observe(a supervise.Attempt) {
	const mostKept = 10_000
	if r.recent.repeats(a) {
		return
	}
	switch refusal, refused := r.judge(a); {
	case !refused:
	case len(r.refusals) < mostKept:
		r.refusals[refusal] = true
	case !r.refusals[refusal]:
		r.omitted++
	}
}

func (r *Report) judge(a supervise.Attempt) (Refusal, bool) {
	switch a.Op {
	case supervise.Call:
		refusal := Refusal{Access: policy.Calling, Subject: a.Syscall, attribute: remedy.Syscalls, entry: a.Syscall}
		for _, rule := range r.policy.Policy.Syscalls.Rules {
			if rule.Action.Blocks() && slices.Contains(systable.Calls(rule), a.Syscall) {
				refusal = Refusal{Access: policy.Calling, Subject: a.Syscall, Reason: "denied at " + rule.At.String()}
			}
		}
		return refusal, true
	case supervise.Proxy:
		if a.Remedy.Attribute == "" {
			to, _ := policy.ParseConnect(a.Host)
			return Refusal{Access: policy.Connecting, Subject: a.Host, Reason: r.policy.Decide(to).Reason}, a.Refused
		}
		return Refusal{Access: policy.Connecting, Subject: a.Host, attribute: a.Remedy.Attribute, entry: a.Remedy.Entry}, a.Refused
	case supervise.Connect:
		const dns = 53
		refusal := Refusal{Access: policy.Connecting, Subject: a.Address.String(), Reason: "it did not use the proxy, which takes allow_network = true"}
		return refusal, !r.policy.Network.Shared() && !a.Address.Addr().IsLoopback() && !a.Address.Addr().IsUnspecified() && a.Address.Port() != dns
	}
	return r.judgeFile(a)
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

	refusal := Refusal{Access: policy.Reading, Subject: view.Path, entry: view.Path, isPath: true}
	if a.Op == supervise.Dial {
		refusal.Access = policy.Connecting
	} else if writes(a.Op) && kind != host.Device {
		refusal.Access = policy.Writing
	}
	refusal.attribute = remedy.Grant(refusal.Access, kind).String()
	if changesName(a.Op, exists) {
		refusal.entry = path.Dir(view.Path)
	}
	switch {
	case view.Rule != nil && (view.Rule.Effect == policy.EffectDeny || writes(a.Op)):
		refusal.Reason = "it is one of the policy's own files"
		if view.Rule.Cause != policy.PolicyFile {
			refusal.Reason = view.Rule.Effect.String() + " at " + view.Rule.Entry.At.String()
		}
	case view.Asks() && !a.Refused:
		refusal.Reason = "the ask block denies it"
	case view.Grant != nil && view.Grant.Renames():
		refusal.Reason = "it lies in the mount at " + view.Grant.At.String()
	case r.isBroad(refusal.entry):
		refusal.Reason = "that would take all of " + r.fromHome(refusal.entry)
	default:
		return refusal, true
	}
	return Refusal{Access: refusal.Access, Subject: refusal.Subject, Reason: refusal.Reason}, true
}

// isRefused reports whether the sandbox stands in the way of an attempt, if the host has what it is after.
func (r *Report) isRefused(a supervise.Attempt, view policy.View) bool {
	needed := policy.CanRead
	if writes(a.Op) {
		needed = policy.CanWrite
	}
	switch {
	case a.Op == supervise.Probe:
		return !a.Found && (view.Source == "" || view.Access == policy.NoAccess)
	case a.Op == supervise.Dial && view.Source != "":
		return view.Access == policy.NoAccess || view.Grant.Kind != policy.Socket && !r.sockets[view.Path]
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

// Refusals returns what was refused, sorted.
func (r *Report) Refusals() []Refusal {
	all, order := slices.AppendSeq([]Refusal{}, maps.Keys(r.refusals)), policy.Actions()
	slices.SortFunc(all, func(a, b Refusal) int {
		return cmp.Or(slices.Index(order, a.Access)-slices.Index(order, b.Access), paths.Compare(a.Subject, b.Subject), cmp.Compare(a.entry, b.entry))
	})
	return all
}
