package policy

import (
	"slices"

	"golang.org/x/text/unicode/norm"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// Creatable returns the deny and deny_write rules, one for each entry, that cover a
// name which the command could bring into being: a missing path, a link that it can
// replace, or a new match of a pattern, in a writable grant. Mounts cannot stop that.
func (r *Resolved) Creatable() []*Rule {
	exposed := map[*Rule]bool{}
	for _, rule := range r.Rules {
		if rule.Effect == EffectExcept || rule.Floats || rule.Reserved {
			continue
		}
		exists := rule.File != host.Missing && rule.File != host.Link
		switch {
		case rule.File != host.Link && r.rules.at(rule.Anchor).exception(rule.Group) != nil:
		case exists && rule.IsLiteral():
		case rule.File.IsDir():
			exposed[rule] = r.changeable(rule.Anchor)
		default:
			// In a tmpfs, a mount can stand in for a missing name that has only one spelling.
			maskable := rule.IsLiteral() && rule.File == host.Missing && norm.NFC.String(rule.Anchor) == norm.NFD.String(rule.Anchor) && !r.showsHost(paths.Parent(rule.Anchor))
			exposed[rule] = r.changeable(paths.Parent(rule.Anchor)) && !maskable
		}
	}

	seen := map[*node]bool{}
	for _, grant := range r.Grants {
		if grant.Kind != ReadWrite && grant.Kind != Tmpfs || !grant.File.IsDir() && grant.File != host.Missing {
			continue
		}
		s := r.rules.at(grant.hostPath())
		unseen := slices.DeleteFunc(slices.Concat(s.loops, s.active), func(n *node) bool { return seen[n] || n.protects == 0 })
		if len(unseen) == 0 || !r.changeable(grant.hostPath()) {
			continue
		}
		eachPendingRule(unseen, func(rule *Rule, _ []string) {
			// Rules anchored further down were judged above.
			reaches := r.spreadsInto(rule, grant.hostPath())
			exposed[rule] = exposed[rule] || rule.Effect != EffectExcept && !rule.Reserved && reaches && s.exception(rule.Group) == nil
		})
		for _, n := range unseen {
			seen[n] = n.loops && len(s.matched) == 0
		}
	}

	rules := slices.DeleteFunc(slices.Clone(r.Rules), func(rule *Rule) bool { return !exposed[rule] })
	return lists.DistinctBy(rules, func(rule *Rule) Path { return rule.Entry })
}

func (r *Resolved) showsHost(hostPath string) bool { return len(r.Names(hostPath)) > 0 }

// changeable reports whether the command may be able to make names in a directory, or under an exception in it.
func (r *Resolved) changeable(dir string) bool {
	s := r.rules.at(dir)
	if s.holdsBelow(EffectDenyWrite) || s.sealed() {
		return false
	}
	if grant, _ := r.enclosing(dir); grant != nil && grant.Kind == Tmpfs && grant.Origin.Own() {
		return true
	}
	return slices.ContainsFunc(r.Names(dir), func(name string) bool {
		grant, _ := r.enclosing(name)
		return grant.ChangesHost()
	})
}

// sealed reports whether a path is denied with no exception left that could match under it.
func (s state) sealed() bool { return s.holdsBelow(EffectDeny) }

// holdsBelow reports whether a rule with the effect has matched, with no exception left that could match further down.
func (s state) holdsBelow(effect Effect) bool {
	var open groupSet
	for _, nodes := range [...][]*node{s.loops, s.active} {
		for _, n := range nodes {
			open |= n.excepts
		}
	}
	return slices.ContainsFunc(s.matched, func(rule *Rule) bool {
		return rule.Effect == effect && (rule.Group == 0 || open&groupBit(rule.Group) == 0 && s.exception(rule.Group) == nil)
	})
}
