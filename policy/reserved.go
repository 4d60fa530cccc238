package policy

import (
	"fmt"
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// reserve adds the rules for [Policy.Reserved]. It comes after all others, which decide what is free.
func (r *resolver) reserve() {
	if len(r.Policy.Reserved) == 0 {
		return
	}
	// Seatbelt judges every name, and so does the supervisor that these rules call for.
	supervised := r.Host.OS == host.Linux && r.needsSupervisor()
	// Where mounts enforce the patterns, settings alone are not worth a search of the grants.
	everywhere := supervised && (r.hasFloatingProtection() || r.Search == SearchShallow && !r.mountsEnforcePatterns())
	for _, entry := range r.Policy.Reserved {
		rule := Rule{Effect: EffectDenyWrite, Cause: PolicyFile, Reserved: true, Entry: entry}
		if entry.Floats() {
			if everywhere {
				r.addWritten(rule, []Path{entry})
				r.floatRules()
			}
			continue
		}
		rest := paths.Split(entry.Text)
		found, _ := r.locate(entry.Dir + "/" + entry.Text)
		missing := found.kind == host.Missing && len(found.crossings) == 0 && !slices.Contains(rest, anyDepth)
		if !missing || (supervised || r.Host.OS == host.Darwin) && r.changeable(paths.Parent(found.path)) {
			r.anchor(rule, paths.Split(entry.Dir), rest)
		}
	}
}

// needsSupervisor reports whether the rules so far call for one on Linux.
func (r *Resolved) needsSupervisor() bool {
	switch {
	case len(r.AskRoots) > 0:
		return true
	case r.Search == SearchShallow:
		return r.Withheld() != NoAccess // That includes what is creatable.
	}
	return len(r.Creatable()) > 0
}

func (r *Resolved) hasFloatingProtection() bool {
	return slices.ContainsFunc(r.Rules, func(rule *Rule) bool { return rule.Floats && rule.Effect != EffectExcept && !rule.Reserved })
}

// CheckOutput returns an error if a command under this policy could have chosen where a write to an
// absolute path of the host goes, with a link, or could keep it waiting, with a pipe.
func (r *Resolved) CheckOutput(path string) error {
	target, kind, links := RealPath(r.Host, path)
	for _, link := range links {
		if r.inWritableGrant(link.Path) && (!r.inWritableGrant(target) || r.Look(target).Access != CanWrite) {
			return fmt.Errorf("%s is a link that the command could have made, to %s", link.Path, target)
		}
	}
	if kind == host.Pipe && r.inWritableGrant(target) {
		return fmt.Errorf("%s is a named pipe that the command could have made", target)
	}
	return nil
}
