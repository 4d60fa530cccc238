package policy

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
)

// Override returns the policy with flags added. Unlike a merged policy, flags
// win: a grant replaces others of the same path, a variable that they set is no
// longer unset, and allow_network = false closes the network, hosts and ports too.
func (p Policy) Override(flags Policy) Policy {
	granted, set := map[string]bool{}, map[string]bool{}
	for _, grant := range flags.Grants {
		granted[grant.Path.String()] = true
	}
	for _, variable := range flags.Env {
		set[variable.Name] = true
	}
	unset := func(v EnvVar) bool {
		return slices.ContainsFunc(flags.UnsetEnv, func(n diag.Name) bool { return n.Text == v.Name })
	}
	return Combine(p.mapBodies(func(body *Policy) {
		body.Grants = slices.DeleteFunc(slices.Clone(body.Grants), func(g Grant) bool { return granted[g.Path.String()] })
		body.UnsetEnv = slices.DeleteFunc(slices.Clone(body.UnsetEnv), func(n diag.Name) bool { return set[n.Text] })
		body.Env = slices.DeleteFunc(slices.Clone(body.Env), unset)
		if !flags.AllowNetwork.Or(true) {
			body.closeNetwork()
		}
	}), flags)
}
