package learn

import (
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/hostfacts/shebang"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/internal/remedy"
	"github.com/cordonc/cordonc/internal/sandbox/supervise"
	"github.com/cordonc/cordonc/policy"
)

// Refusal is one thing that the command tried and was refused.
type Refusal struct {
	Access policy.Action `json:"access"`
	// Subject is a path, HOST:PORT, a request such as "GET HOST:PORT/PATH", or the name of a system call.
	Subject string `json:"subject"`
	// Reason is set if something other than the lack of a line refused it. Hint then says what to do, if anything helps.
	Reason string `json:"reason,omitzero"`
	Hint   string `json:"hint,omitzero"`

	// A path is allowed by a grant of a kind, and anything else by a line.
	grant string
	kind  policy.GrantKind
	line  remedy.Line
	// protected is true if a deny or deny_write refused it.
	protected bool
	// hostPort is set for a connection to the loopback, which is a refusal only if the host serves the port.
	hostPort uint16
}

// Report gathers the refusals of one run.
type Report struct {
	policy *policy.Resolved
	places
	recent   recent
	refusals map[Refusal]sighting
	// attempts counts them all, and progress those of each process that found their file.
	attempts int
	progress map[int]int
	// sockets are the names that the command made, and so may connect to.
	sockets map[string]bool
	// served and dialled are the TCP ports that the command bound, and those of the loopback that it connected to.
	served, dialled map[uint16]bool
	// omitted counts the refusals beyond the most that are kept.
	omitted int
}

// NewReport returns the report for a run under the policy.
func NewReport(r *policy.Resolved) *Report {
	return &Report{
		policy: r.Supervised(), places: placesOf(r), recent: recent{}, refusals: map[Refusal]sighting{}, progress: map[int]int{},
		sockets: map[string]bool{}, served: map[uint16]bool{}, dialled: map[uint16]bool{},
	}
}

// Observe takes in an attempt, before it is made.
func (r *Report) Observe(a supervise.Attempt) {
	const mostKept = 10_000
	if r.attempts++; a.Found {
		r.progress[a.Process]++
	}
	if r.recent.repeats(a) {
		return
	}
	refusal, refused := r.judge(a)
	earlier, known := r.refusals[refusal]
	switch {
	case !refused:
	case known || len(r.refusals) < mostKept:
		onlyLooked := a.Op == supervise.Probe && (!known || earlier.onlyLooked)
		r.refusals[refusal] = sighting{attempt: r.attempts, process: a.Process, progress: r.progress[a.Process], onlyLooked: onlyLooked, executed: a.Op == supervise.Execute}
	default:
		r.omitted++
	}
	if a.Op == supervise.Execute {
		r.observeInterpreter(a)
	}
}

// observeInterpreter checks a script's interpreter, which the kernel opens with no call to observe.
func (r *Report) observeInterpreter(a supervise.Attempt) {
	script := r.policy.Follow(a.Path)
	if script.Access == policy.NoAccess || script.Source == "" || r.kind(script.Source) != host.File {
		return
	}
	if interpreter := shebang.Interpreter(script.Source); path.IsAbs(interpreter) {
		r.Observe(supervise.Attempt{Op: supervise.Execute, Path: interpreter, Follows: true, Process: a.Process})
	}
}

func (r *Report) judge(a supervise.Attempt) (Refusal, bool) {
	switch a.Op {
	case supervise.Nest:
		return Refusal{
			Access: policy.Calling, Subject: a.Syscall, Reason: "it tried to make a sandbox of its own, and a sandbox cannot nest in this one",
			Hint: "switch the program's own sandbox off, as Chromium's --no-sandbox does; cordonc still enforces the policy",
		}, true
	case supervise.Call:
		refusal := Refusal{Access: policy.Calling, Subject: a.Syscall}
		refusal.line, refusal.Hint = remedy.Advisor{Policy: r.policy, Quote: policyfile.Quote}.Call(a.Syscall, []diag.Range{a.By})
		if refusal.Hint != "" {
			refusal.Reason = "denied at " + a.By.String()
		}
		return refusal, true
	case supervise.Proxy:
		refusal := Refusal{Access: policy.Connecting, Subject: a.Host, line: a.Remedy}
		if a.Refused && a.Remedy.Attribute == "" {
			refusal.Reason = a.Reason
		}
		return refusal, a.Refused
	case supervise.Request:
		// Without a method before the host, the endpoint refused the connection itself, as for a failed handshake.
		access := lists.Either(strings.Contains(a.Host, " "), policy.Requesting, policy.Connecting)
		return Refusal{Access: access, Subject: a.Host, Reason: a.Reason, Hint: a.Hint}, true
	case supervise.Connect:
		return r.judgeDirect(a.Address)
	case supervise.Serve:
		r.served[a.Address.Port()] = true
		return Refusal{}, false
	}
	if refusal, refused := r.judgeStart(a); refused {
		return refusal, true
	}
	return r.judgeFile(a)
}

// judgeDirect checks a connection to the loopback that bypasses the proxy, as most clients do there.
func (r *Report) judgeDirect(address netip.AddrPort) (Refusal, bool) {
	const dns = 53
	to := policy.Connect{Host: address.Addr().String(), Port: address.Port()}
	if pattern, _ := to.Pattern(); r.policy.Network.Shared() || to.Port == dns || !pattern.IsLocalhost() {
		return Refusal{}, false
	}
	to.Host, r.dialled[to.Port] = "localhost", true
	refusal := Refusal{Access: policy.Connecting, Subject: to.String(), line: remedy.Connection(to), hostPort: to.Port}
	decision := r.policy.Decide(to)
	if pattern, _ := to.Pattern(); r.policy.Network.Deny.Denying(pattern) != nil {
		refusal.line, refusal.Reason = remedy.Line{}, decision.Reason
	}
	// Only a port that is named is forwarded.
	named, _ := r.policy.Network.Allow.LocalhostPorts()
	return refusal, decision.Verdict != policy.Allow || !slices.Contains(named, to.Port) && !hasPort(r.policy.Network.LoopbackPorts, to.Port)
}

func hasPort(ports []policy.Port, number uint16) bool {
	return slices.ContainsFunc(ports, func(port policy.Port) bool { return port.Number == number })
}
