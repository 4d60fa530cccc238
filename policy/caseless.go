package policy

import (
	"slices"

	"github.com/cordonc/cordonc/host"
)

// IgnoringCase returns the policy as it applies on a file system that does not tell upper case from lower,
// as those of macOS do not. It serves only to look at paths.
func (r *Resolved) IgnoringCase() *Resolved {
	folded := *r
	folded.Host.OS, folded.rules = host.Darwin, newMatcher(foldCase)
	folded.setGrants(slices.Clone(r.Grants))
	for _, rule := range r.Rules {
		folded.rules.add(rule)
	}
	(&resolver{Resolved: &folded}).floatRules()
	return &folded
}
