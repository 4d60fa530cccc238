package lint

import (
	"path"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/policy/sysrule"
)

type syscallFacts struct {
	Default *syscallRule  `json:"default,omitzero"`
	Allow   []syscallRule `json:"allow"`
	Deny    []syscallRule `json:"deny"`
	// Call holds the rules that have conditions, or another action.
	Call    []syscallRule `json:"call"`
	Profile []name        `json:"profile"`
	// Permitted has the calls that an entry of the policy lets through with some arguments, and Blocked those that none can pass.
	Permitted map[string]*place `json:"permitted"`
	Blocked   map[string]*place `json:"blocked"`
	// Overruled has the calls that a profile allows and the baseline denies, each at its profile's attribute.
	Overruled []name `json:"overruled"`
}

type syscallRule struct {
	Name   string    `json:"name,omitzero"`
	Action string    `json:"action"`
	Errno  string    `json:"errno,omitzero"`
	Except []name    `json:"except,omitzero"`
	Args   []argTest `json:"arg,omitzero"`
	At     *place    `json:"at"`
}

type argTest struct {
	Index     int           `json:"index"`
	Equals    sysrule.Value `json:"equals,omitzero"`
	NotEquals sysrule.Value `json:"not_equals,omitzero"`
	Min       sysrule.Value `json:"min,omitzero"`
	Max       sysrule.Value `json:"max,omitzero"`
	Mask      sysrule.Value `json:"mask,omitzero"`
}

func (g *inputBuilder) syscallRule(rule sysrule.Rule) syscallRule {
	entry := syscallRule{Name: rule.Name, Action: rule.Action.String(), Errno: string(rule.Errno), At: g.places.of(rule.At)}
	for _, exception := range rule.Except {
		entry.Except = append(entry.Except, g.name(exception))
	}
	for _, c := range rule.Args {
		entry.Args = append(entry.Args, argTest{c.Index, c.Equals, c.NotEquals, c.Min, c.Max, c.Mask})
	}
	return entry
}

func (g *inputBuilder) syscalls() *syscallFacts {
	written := g.Policy.Syscalls
	if written.IsZero() {
		return nil
	}
	facts := &syscallFacts{
		Allow: []syscallRule{}, Deny: []syscallRule{}, Call: []syscallRule{}, Profile: lists.Map(written.Profiles, g.name),
		Permitted: map[string]*place{}, Blocked: map[string]*place{}, Overruled: g.overruled(),
	}
	if written.Default.Action != 0 {
		facts.Default = new(g.syscallRule(written.Default))
	}
	for _, rule := range written.Rules {
		switch plain := len(rule.Args) == 0; {
		case rule.FromProfile:
		case plain && rule.Action == sysrule.Allow:
			facts.Allow = append(facts.Allow, g.syscallRule(rule))
		case plain && rule.Action == sysrule.Deny:
			facts.Deny = append(facts.Deny, g.syscallRule(rule))
		default:
			facts.Call = append(facts.Call, g.syscallRule(rule))
		}
	}
	for _, call := range g.Syscalls.Calls {
		var blocked *systable.Case
		passes := false
		for c := range call.Cases(nil) {
			if c.Action.Blocks() {
				blocked = &c
			} else if passes = true; c.At.File != nil && c.At != written.Default.At {
				facts.Permitted[call.Name] = g.places.of(c.At)
			}
		}
		if !passes && blocked != nil {
			facts.Blocked[call.Name] = g.places.of(blocked.At)
		}
	}
	return facts
}

// overruled leaves out what no profile means to allow: ioctl's injection of input, rare arguments of socket
// and personality, and the calls that the baseline only hides, so that programs use older ones.
func (g *inputBuilder) overruled() []name {
	written, found := g.Policy.Syscalls, []name{}
	if len(written.Profiles) == 0 || !g.Baseline {
		return found
	}
	alone, _ := systable.Resolve(written, g.Host.Arch, false) // It has been resolved with the baseline.
	for _, call := range alone.Calls {
		enforced, exists := g.Syscalls.Call(call.Name)
		if !exists || call.Name == "ioctl" || call.Name == "socket" || call.Name == "personality" {
			continue
		}
		for allowed := range call.Cases(nil) {
			fromProfile := func(rule sysrule.Rule) bool { return rule.FromProfile && rule.At == allowed.At }
			if allowed.Action.Blocks() || !slices.ContainsFunc(written.Rules, fromProfile) {
				continue
			}
			for c := range enforced.Cases(allowed.When) {
				if c.Action.Blocks() && c.Errno != syscalls.ENOSYS {
					found = append(found, g.name(diag.Name{Text: call.Name, At: profileOf(written, allowed.At)}))
				}
			}
		}
	}
	return lists.DistinctBy(found, func(n name) string { return n.Name })
}

// profileOf returns the attribute that names the profile in which a place lies.
func profileOf(written sysrule.Set, at diag.Range) diag.Range {
	i := slices.IndexFunc(written.Profiles, func(p diag.Name) bool { return p.At == at || path.Base(p.Text) == path.Base(at.Filename()) })
	return written.Profiles[max(i, 0)].At
}
