package remedy

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/redact"
	"github.com/cordonc/cordonc/policy"
)

// Advisor gives the hints for one policy.
type Advisor struct {
	Policy *policy.Resolved
	// Quote writes a string as HCL.
	Quote func(string) string
	// Mask, if set, keeps the policy's secrets out of hints.
	Mask *redact.Mask
	// Variants, if set, lets a change be tried before it is proposed.
	Variants Variants
}

// Variants resolves a policy again with a change. grant has the grants to add, if any.
type Variants interface {
	// With returns nil if the policy could not be resolved.
	With(grant policy.Policy) *policy.Resolved
	// Settings changes each variable of the preset that contains a place: it adds one of the entries to a list, or flips a switch.
	Settings(preset diag.Range, entries []string, grant policy.Policy) iter.Seq2[Setting, *policy.Resolved]
}

// Setting is another value for a variable of a preset.
type Setting struct {
	// Value is the whole new value, as HCL.
	Variable, Value string
	// UsedAt is the use block or flag that brings the preset in.
	UsedAt diag.Range
}

func (s Setting) String() string {
	if !s.UsedAt.IsFile() {
		return "pass " + flag("var", s.Variable+"="+s.Value)
	}
	return fmt.Sprintf("set %s = %s in the use block at %s", s.Variable, s.Value, s.UsedAt)
}

// Hint describes the least change to the policy that would allow what was refused.
func (a Advisor) Hint(question policy.Question, judgement policy.Judgement) string {
	switch {
	case question.IsPath():
		return a.File(question.Action, judgement.Names[0]).Hint
	case question.Action == policy.Connecting:
		return a.hostHint(question.Subject.Text)
	case question.Action == policy.Requesting:
		return a.requestHint(question.Subject.Text)
	}
	name, _, _ := strings.Cut(question.Subject.Text, "(")
	if _, exists := a.Policy.Syscalls.Call(name); !exists {
		return ""
	}
	line, hint := a.Call(name, judgement.By)
	return cmp.Or(hint, "add "+line.String())
}

// Call returns the line that allows a system call which the entries at some places refuse, or else a hint.
func (a Advisor) Call(name string, by []diag.Range) (_ Line, hint string) {
	for _, rule := range a.Policy.Policy.Syscalls.Rules {
		if rule.Action.Blocks() && slices.Contains(by, rule.At) {
			return Line{}, fmt.Sprintf("no allow overrides a deny, so narrow or remove the entry at %s", rule.At)
		}
	}
	if name == "ioctl" && slices.ContainsFunc(by, func(at diag.Range) bool { return at.Filename() == "baseline" }) {
		return Line{}, `add a call "ioctl" block that allows the request, with an arg block that has index = 1 and equals`
	}
	return Line{Attribute: syscallsBlock, Entry: a.Quote(name)}, ""
}

func (a Advisor) hostHint(subject string) string {
	r := a.Policy
	connection, _ := policy.ParseConnect(subject)
	pattern, _ := connection.Pattern()
	if rule := r.Network.Deny.Denying(pattern); rule != nil {
		return a.takeOut(rule.Entry.Text, "deny_hosts", rule.Entry.At)
	}
	hint := "add " + Connections(r, connection).OrFlags(r.Form)
	// The flag overrules every line.
	if closed := r.Policy.AllowNetwork; !closed.Or(true) && closed.At.IsFlag() {
		return "drop --no-network, and " + hint
	}
	return hint
}

func (a Advisor) takeOut(entry, attribute string, at diag.Range) string {
	return fmt.Sprintf("take %s out of %s at %s", a.Quote(entry), attribute, at)
}
