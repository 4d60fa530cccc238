package cordonc

import (
	"slices"

	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// Accepting returns the source with what --accept-gap adds for an enforcer. As part
// of the policy, those gaps are judged by lint and by the ceiling.
func (s Source) Accepting(enforcer gapname.Enforcer, gaps []string) (Source, error) {
	entries, problems := enforce.AcceptedByFlag(enforcer, gaps, targets.Names[gapname.Enforcer]())
	s.Flags.AcceptGaps = slices.Concat(s.Flags.AcceptGaps, entries)
	return s, problems.Err()
}

func (s Source) form() gapname.Form {
	switch {
	case slices.ContainsFunc(s.Files, policyfile.HCL.Reads):
		return gapname.GivenInHCL
	case len(s.Policies) > 0:
		return gapname.GivenInGo
	case len(s.Files) == 0 || slices.ContainsFunc(s.Files, policyfile.INI.Reads) || s.Flags.AllowNetwork.On:
		return gapname.GivenByFlags
	}
	return gapname.GivenInCordonJSON
}
