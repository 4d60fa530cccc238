// Package remedy says which line of policy would allow what was refused. Package run uses it, so it must not import HCL.
package remedy

import (
	"fmt"
	"strconv"

	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// Line is an attribute with one entry, which is written as HCL. The zero value means that no line would help.
type Line struct{ Attribute, Entry string }

// Syscalls is the Attribute of a line that goes into the allow list of a syscalls block.
const Syscalls = "syscalls"

func (l Line) String() string {
	switch l.Attribute {
	case "":
		return ""
	case Syscalls:
		return fmt.Sprintf("syscalls { allow = [%s] }", l.Entry)
	}
	return fmt.Sprintf("%s = [%s]", l.Attribute, l.Entry)
}

// Connection returns the line that allows a connection which no deny matches.
func Connection(to policy.Connect) Line {
	if isLocalhost(to) {
		return Line{"loopback_ports", strconv.Itoa(int(to.Port))}
	}
	return Line{"allow_hosts", strconv.Quote(to.String())}
}

// WithConnection returns the policy with the entry that [Connection] writes.
func WithConnection(p policy.Policy, to policy.Connect) policy.Policy {
	if isLocalhost(to) {
		return p.WithLoopbackPorts(to.Port)
	}
	return p.WithAllowHosts(to.String())
}

func isLocalhost(to policy.Connect) bool {
	pattern, _ := to.Pattern()
	return pattern.IsLocalhost()
}

// Grant returns the kind of grant that allows an action on a kind of file.
func Grant(action policy.Action, file host.Kind) policy.GrantKind {
	switch {
	case file == host.Device:
		return policy.Device
	case action == policy.Connecting:
		return policy.Socket
	case action == policy.Writing:
		return policy.ReadWrite
	}
	return policy.ReadOnly
}

// refusal is a question whose answer is no.
type refusal struct {
	policy.Question
	policy.Judgement
	quote func(string) string
}

// Hint describes the least change to the policy that would allow what was refused. quote writes a string as HCL.
func Hint(r *policy.Resolved, question policy.Question, judgement policy.Judgement, quote func(string) string) string {
	q := refusal{question, judgement, quote}
	switch {
	case q.IsPath():
		return q.fileHint(r)
	case q.Action == policy.Connecting:
		return q.hostHint(r)
	}
	name, _, _ := strings.Cut(q.Subject.Text, "(")
	if _, exists := r.Syscalls.Call(name); !exists {
		return ""
	}
	if slices.ContainsFunc(r.Policy.Syscalls.Rules, func(rule sysrule.Rule) bool {
		return rule.Action.Blocks() && slices.Contains(q.By, rule.At)
	}) {
		return "no allow overrides a deny, so narrow or remove that entry"
	}
	if name == "ioctl" && slices.ContainsFunc(q.By, func(at diag.Range) bool { return at.Filename() == "baseline" }) {
		return `add a call "ioctl" block that allows the request, with an arg block that has index = 1 and equals`
	}
	return "add " + Line{Syscalls, q.quote(name)}.String()
}

func (q refusal) hostHint(r *policy.Resolved) string {
	connection, _ := policy.ParseConnect(q.Subject.Text)
	pattern, _ := connection.Pattern()
	if rule := r.Network.Deny.Denying(pattern); rule != nil {
		return fmt.Sprintf("take %s out of deny_hosts at %s", q.quote(rule.Entry.Text), rule.Entry.At)
	}
	return "add " + Connection(connection).String()
}

func (q refusal) fileHint(r *policy.Resolved) string {
	view := r.Follow(q.Names[0])
	// A relative path would start at whichever file the line is pasted into.
	path := r.Locator()(q.Names[0])
	if short := r.Shortener()(path); short[0] == '~' {
		path = short
	}
	file, _ := r.Host.Files.Kind(view.Path)
	kind, needed := Grant(q.Action, file), policy.CanRead
	if q.Action == policy.Writing {
		needed = policy.CanWrite
	}

	var steps []string
	for _, rule := range r.RulesAt(r.Locator()(q.Names[0])) {
		switch {
		case rule.Effect == policy.EffectDenyWrite && needed == policy.CanWrite && rule.Cause == policy.PolicyFile:
			return "nothing lets a command change its own policy"
		case rule.Effect == policy.EffectDenyWrite && needed == policy.CanWrite:
			steps = append(steps, fmt.Sprintf("take %s out of deny_write at %s", q.quote(rule.Entry.Text), rule.Entry.At))
		case rule.Effect == policy.EffectDeny && (view.Exception == nil || rule.Group != view.Exception.Group):
			steps = append(steps, fmt.Sprintf("add %s beside the deny at %s", Line{"deny_except", q.quote(path)}, rule.Entry.At))
		}
	}
	if asked := r.Supervised().Follow(q.Names[0]); steps == nil && asked.Asks() && asked.Rule != nil && (asked.Rule.Effect == policy.EffectDeny || needed == policy.CanWrite) {
		return fmt.Sprintf("%s at %s matches a link on the way, so narrow or remove it", q.quote(asked.Rule.Entry.Text), asked.Rule.Entry.At)
	}
	if view.Source != "" && view.Granted < needed && view.Grant.Path == view.Path && view.Grant.Origin.Own() {
		steps = append(steps, fmt.Sprintf("make the grant at %s writable", view.Grant.At))
	} else if view.Source == "" || view.Granted < needed || kind == policy.Socket && view.Grant.Kind != kind || steps == nil {
		steps = append(steps, "add "+Line{kind.String(), q.quote(path)}.String())
	}
	return strings.Join(steps, ", and ")
}
