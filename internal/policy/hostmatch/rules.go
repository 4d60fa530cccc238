package hostmatch

import (
	"cmp"
	"slices"

	"github.com/cordonc/cordonc/diag"
)

// Rule is a pattern with the entry that it was read from.
type Rule struct {
	Pattern
	Entry diag.Name
}

// Rules is one list of patterns. Finding a match takes the same time however long it is.
type Rules struct {
	List   []*Rule
	byHost map[Hosts]map[uint16]*Rule
}

func (rules *Rules) index(pattern Pattern, rule *Rule) {
	if rules.byHost == nil {
		rules.byHost = map[Hosts]map[uint16]*Rule{}
	}
	if rules.byHost[pattern.Hosts] == nil {
		rules.byHost[pattern.Hosts] = map[uint16]*Rule{}
	}
	if rules.byHost[pattern.Hosts][pattern.Port] == nil {
		rules.byHost[pattern.Hosts][pattern.Port] = rule
	}
}

// Covering returns the widest rule that matches all that the pattern does, or nil.
func (rules *Rules) Covering(pattern Pattern) (widest *Rule) {
	for hosts := range pattern.Widening() {
		for _, port := range []uint16{pattern.Port, 0} {
			if rule := rules.byHost[hosts][port]; rule != nil {
				widest = rule
			}
		}
	}
	return widest
}

// Allowing returns the entry of allow_hosts that covers one host, or nil. The name
// localhost is never looked up, so an entry for one of its addresses admits it.
func (rules *Rules) Allowing(to Pattern) *Rule {
	rule := rules.Covering(to)
	if to.Name == localhost {
		for _, address := range loopback() {
			rule = cmp.Or(rule, rules.Covering(Pattern{OneAddress(address), to.Port}))
		}
	}
	return rule
}

// Denying returns the entry of deny_hosts that covers all of a pattern, or nil.
func (rules *Rules) Denying(to Pattern) *Rule {
	rule := rules.Covering(to)
	if rule == nil && to.Range.IsSingleIP() && to.Range.Addr().Is6() {
		return rules.Covering(Pattern{OneAddress(translated(to.Range.Addr())), to.Port})
	}
	return rule
}

// DenyingAny returns an entry of deny_hosts that covers one host, or any of its [Hosts.Addresses], or nil.
func (rules *Rules) DenyingAny(to Pattern) *Rule {
	rule := rules.Denying(to)
	for _, address := range to.Addresses() {
		rule = cmp.Or(rule, rules.Denying(Pattern{OneAddress(address), to.Port}))
	}
	return rule
}

// LocalhostPorts returns the ports of the host's localhost that allow_hosts names, and whether it has them all.
func (rules *Rules) LocalhostPorts() (ports []uint16, all bool) {
	for _, rule := range rules.List {
		if rule.IsLocalhost() || rule.IsLoopback() && slices.ContainsFunc(loopback(), rule.Range.Contains) {
			if rule.Port == 0 {
				all = true
			} else {
				ports = append(ports, rule.Port)
			}
		}
	}
	return ports, all
}

// NewRules indexes entries that have been validated. One for localhost covers its addresses too.
func NewRules(entries []diag.Name) (rules Rules) {
	for _, entry := range entries {
		pattern, _ := Parse(entry.Text)
		rule := &Rule{pattern, entry}
		rules.List = append(rules.List, rule)
		rules.index(pattern, rule)
		if pattern.Hosts == (Hosts{Name: localhost}) {
			for _, address := range loopback() {
				rules.index(Pattern{OneAddress(address), rule.Port}, rule)
			}
		}
	}
	return rules
}
