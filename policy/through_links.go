package policy

import (
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// Through returns what is left of the view at the end of a path that led through a link, with the names of rest still to come.
// A search does not find every link, so the rules on its name are carried over when it is followed. It does not touch the host.
func (r *Resolved) Through(end View, link string, rest []string) View {
	at := r.Look(link)
	if at.Source == "" || end.Source == "" || r.Host.OS != host.Linux {
		return end
	}
	if at.Asks() && end.Asks() {
		end = end.carrying(r.Look(spelledThrough(link, rest)).Rule)
	}
	for _, rule := range r.rulesThrough(at.Source, rest) {
		if r.rules.at(end.Source).exception(rule.Group) == nil {
			end = end.carrying(rule)
		}
	}
	return end
}

// spelledThrough returns a path as it is spelled through a link, as far as it stays under the link.
func spelledThrough(link string, rest []string) string {
	for _, name := range rest {
		if name == ".." {
			break
		}
		link = paths.Child(link, name)
	}
	return link
}

// rulesThrough returns the rules that [resolver.carryOver] would have given the end of a path, had a
// search come upon the link that the path leads through. link is the host's name for it.
func (r *Resolved) rulesThrough(link string, rest []string) []*Rule {
	dir := paths.Parent(link)
	before, after := r.rules.at(dir), r.rules.at(link)
	own := state{loops: after.loops[len(before.loops):], active: after.active, matched: after.matched[len(before.matched):]}
	spelled := spelledThrough(link, rest)
	for _, name := range paths.Split(spelled[len(link):]) {
		own = r.rules.step(own, name)
	}
	whole := r.rules.at(spelled)
	return slices.DeleteFunc(slices.Clone(own.matched), func(rule *Rule) bool {
		passing := rule.Anchor == dir && len(rule.Pattern) > 0 && rule.passesBy(rule.Pattern[1:])
		return rule.Effect == EffectExcept || passing || whole.exception(rule.Group) != nil
	})
}

// carrying returns the view of a path that was reached through a link with a rule on its name.
func (v View) carrying(rule *Rule) View {
	if rule == nil {
		return v
	}
	if v.Rule = stricter(v.Rule, rule); v.Rule.Effect == EffectDeny {
		v.Access = NoAccess
	}
	v.Access = min(v.Access, CanRead)
	return v
}

// stricter takes a deny over a deny_write, and either over nil.
func stricter(a, b *Rule) *Rule {
	if a == nil || b != nil && a.Effect != EffectDeny && b.Effect == EffectDeny {
		return b
	}
	return a
}
