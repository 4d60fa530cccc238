package cordonc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// Answer is a question with its answer.
type Answer struct {
	policy.Question
	policy.Judgement
	// Through gives, for a place of By in a module or preset, the use blocks that lead to it, the innermost first.
	Through map[diag.Range][]diag.Range
	// Hint says what would allow it, if it is refused.
	Hint string
}

// Route returns a remark on how the policy comes to have a place of By, or nothing if it is in the policy's own file.
func (ruling Answer) Route(at diag.Range) string {
	var places []string
	for _, use := range ruling.Through[at] {
		places = append(places, use.String())
	}
	if places == nil {
		return ""
	}
	return ", used from " + strings.Join(places, ", ")
}

func (l *Loaded) rule(r *policy.Resolved, q policy.Question) (Answer, diag.List) {
	answer, problems := r.Answer(q)
	ruling := Answer{Question: q, Judgement: answer, Through: map[diag.Range][]diag.Range{}}
	for _, at := range answer.By {
		ruling.Through[at] = l.loader.UsesLeadingTo(at, policy.Condition{Platform: r.Host.OS, Program: r.Program})
	}
	if answer.Verdict == policy.Deny && !problems.Reaches(diag.Error) {
		ruling.Hint = ruling.remedy(r)
	}
	return ruling, problems
}

// remedy returns the least change to the policy that would allow what was refused.
func (ruling Answer) remedy(r *policy.Resolved) string {
	switch {
	case ruling.IsPath():
		return ruling.fileRemedy(r)
	case ruling.Action == policy.Connecting:
		return ruling.hostRemedy(r)
	}
	name, _, _ := strings.Cut(ruling.Subject.Text, "(")
	if _, exists := r.Syscalls.Call(name); !exists {
		return ""
	}
	if slices.ContainsFunc(r.Policy.Syscalls.Rules, func(rule sysrule.Rule) bool {
		return rule.Action.Blocks() && slices.Contains(ruling.By, rule.At)
	}) {
		return "no allow overrides a deny, so narrow or remove that entry"
	}
	if name == "ioctl" && slices.ContainsFunc(ruling.By, func(at diag.Range) bool { return at.Filename() == "baseline" }) {
		return `add a call "ioctl" block that allows the request, with an arg block that has index = 1 and equals`
	}
	return fmt.Sprintf("add syscalls { allow = [%s] }", lang.Quote(name))
}

func (ruling Answer) hostRemedy(r *policy.Resolved) string {
	connection, _ := policy.ParseConnect(ruling.Subject.Text)
	pattern, _ := connection.Pattern()
	switch rule := r.Network.Deny.Denying(pattern); {
	case rule != nil:
		return fmt.Sprintf("take %s out of deny_hosts at %s", lang.Quote(rule.Entry.Text), rule.Entry.At)
	case slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, connection.Host):
		return fmt.Sprintf("add loopback_ports = [%d]", connection.Port)
	}
	return fmt.Sprintf("add allow_hosts = [%s]", lang.Quote(connection.String()))
}

func (ruling Answer) fileRemedy(r *policy.Resolved) string {
	view := r.Follow(ruling.Names[0])
	// A relative path would start at whichever file the line is pasted into.
	path := r.Locator()(ruling.Names[0])
	if short := r.Shortener()(path); short[0] == '~' {
		path = short
	}
	list := " = [" + lang.Quote(path) + "]"
	kind, needed := policy.ReadOnly, policy.CanRead
	switch ruling.Action {
	case policy.Writing:
		kind, needed = policy.ReadWrite, policy.CanWrite
	case policy.Connecting:
		kind = policy.Socket
	}
	if file, _ := r.Host.Files.Kind(view.Path); file == host.Device {
		kind = policy.Device
	}

	var steps []string
	for _, rule := range r.RulesAt(r.Locator()(ruling.Names[0])) {
		switch {
		case rule.Effect == policy.EffectDenyWrite && needed == policy.CanWrite && rule.Cause == policy.PolicyFile:
			return "nothing lets a command change its own policy"
		case rule.Effect == policy.EffectDenyWrite && needed == policy.CanWrite:
			steps = append(steps, fmt.Sprintf("take %s out of deny_write at %s", lang.Quote(rule.Entry.Text), rule.Entry.At))
		case rule.Effect == policy.EffectDeny && (view.Exception == nil || rule.Group != view.Exception.Group):
			steps = append(steps, fmt.Sprintf("add deny_except%s beside the deny at %s", list, rule.Entry.At))
		}
	}
	if asked := r.Supervised().Follow(ruling.Names[0]); steps == nil && asked.Asks() && asked.Rule != nil && (asked.Rule.Effect == policy.EffectDeny || needed == policy.CanWrite) {
		return fmt.Sprintf("%s at %s matches a link on the way, so narrow or remove it", lang.Quote(asked.Rule.Entry.Text), asked.Rule.Entry.At)
	}
	if view.Source != "" && view.Granted < needed && view.Grant.Path == view.Path && view.Grant.Origin.Own() {
		steps = append(steps, fmt.Sprintf("make the grant at %s writable", view.Grant.At))
	} else if view.Source == "" || view.Granted < needed || kind == policy.Socket && view.Grant.Kind != kind || steps == nil {
		steps = append(steps, "add "+kind.String()+list)
	}
	return strings.Join(steps, ", and ")
}
