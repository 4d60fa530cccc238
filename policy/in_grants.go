package policy

import (
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// Withheld returns the least access that protections inside the grants take away: [CanRead] if a deny lies
// there, [CanWrite] if only writing is restricted, and [NoAccess] if the grants alone say it all.
// It decides which calls a supervisor has to judge by name. The entries of [Policy.Reserved] do not count.
func (r *Resolved) Withheld() Access {
	deniesWrites := false
	for rule := range r.protectionsInGrants {
		if rule.Effect == EffectDeny {
			return CanRead
		}
		deniesWrites = true
	}
	if deniesWrites || slices.ContainsFunc(r.Grants, r.isCarvedOut) || len(r.Creatable()) > 0 {
		return CanWrite
	}
	return NoAccess
}

// isCarvedOut reports whether a grant makes part of a writable one read-only.
func (r *Resolved) isCarvedOut(g ResolvedGrant) bool {
	above := r.Above(g.Path)
	return g.Kind == ReadOnly && !g.Asks && above != nil && above.ChangesHost() && g.Source == paths.Rebase(g.Path, above.Path, above.Source)
}

// RulesInGrants returns the deny and deny_write rules, one for each entry, that can take access away from part
// of a granted directory of the host. The host can make or replace such a file while a sandbox runs.
func (r *Resolved) RulesInGrants() []*Rule {
	inside := map[*Rule]bool{}
	for rule := range r.protectionsInGrants {
		inside[rule] = true
	}
	rules := slices.DeleteFunc(slices.Clone(r.Rules), func(rule *Rule) bool { return !inside[rule] })
	return lists.DistinctBy(rules, func(rule *Rule) Path { return rule.Entry })
}

// protectionsInGrants yields the rules of [Resolved.RulesInGrants], in any order and some more than once.
func (r *Resolved) protectionsInGrants(yield func(*Rule) bool) {
	for _, rule := range r.Rules {
		if rule.Effect == EffectExcept || rule.Floats || rule.Reserved {
			continue
		}
		dir := rule.Anchor
		if rule.IsLiteral() {
			dir = paths.Parent(dir)
		}
		inside := r.showsHost(dir) && !r.rules.at(dir).sealed() && r.rules.at(rule.Anchor).exception(rule.Group) == nil &&
			(rule.Effect == EffectDeny || r.changeable(dir))
		if inside && !yield(rule) {
			return
		}
	}

	type visit struct {
		node     *node
		writable bool
	}
	seen := map[visit]bool{}
	for _, grant := range r.Grants {
		if grant.Source == "" || !grant.File.IsDir() && grant.File != host.Missing {
			continue
		}
		s := r.rules.at(grant.Source)
		if s.sealed() {
			continue
		}
		var inside []*Rule
		// An exception can open part of a grant that is denied as a whole.
		if rule := s.effective(EffectDeny); rule != nil {
			inside = append(inside, rule)
		}
		writable := grant.ChangesHost() && !s.holdsBelow(EffectDenyWrite)
		if rule := s.effective(EffectDenyWrite); rule != nil && writable {
			inside = append(inside, rule)
		}
		unseen := slices.DeleteFunc(slices.Concat(s.loops, s.active), func(n *node) bool { return seen[visit{n, writable}] || n.protects == 0 })
		eachPendingRule(unseen, func(rule *Rule, _ []string) {
			if r.spreadsInto(rule, grant.Source) && s.exception(rule.Group) == nil && (rule.Effect == EffectDeny || writable && rule.Effect == EffectDenyWrite) {
				inside = append(inside, rule)
			}
		})
		for _, rule := range inside {
			if !rule.Reserved && !yield(rule) {
				return
			}
		}
		for _, n := range unseen {
			seen[visit{n, writable}] = n.loops && len(s.matched) == 0
		}
	}
}

// spreadsInto reports whether a rule is a pattern that starts at or above a directory of the host.
func (r *Resolved) spreadsInto(rule *Rule, dir string) bool {
	return rule.Floats || !rule.IsLiteral() && paths.Within(r.Fold(dir), r.Fold(rule.Anchor))
}
