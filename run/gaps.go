//go:build linux || darwin

package run

import (
	"slices"

	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/policy"
)

// gapFilter applies the gaps that the policy and [Cmd.AcceptGaps] accept.
type gapFilter struct {
	policy   *policy.Resolved
	accepted gapname.Acceptances
	warn     func(diag.Diagnostic)
}

func newGapFilter(r *policy.Resolved, c *Cmd) (gapFilter, error) {
	entries, problems := enforce.AcceptedByFlag(gapname.Run, c.AcceptGaps, targets.Names[gapname.Enforcer]())
	return gapFilter{r, gapname.ParseAll(slices.Concat(r.AcceptGaps, entries)), c.warn}, problems.Err()
}

// leavesOpen reports whether a gap is not to be closed, even if it could be.
func (g gapFilter) leavesOpen(gap enforce.Gap) bool { return g.accepted.LeaveOpen(gap.Name) }

// check drops the accepted gaps. It returns the other problems if they stop the run, and otherwise warns of them.
func (g gapFilter) check(problems diag.List) error {
	problems = slices.DeleteFunc(problems, func(d diag.Diagnostic) bool {
		return d.Gap && g.accepted.Cover(gapname.Run, enforce.GapOf(d))
	})
	problems = enforce.Accept(problems, gapname.Run, g.policy)
	if err := problems.Err(); err != nil {
		return err
	}
	for _, problem := range problems {
		g.warn(problem)
	}
	return nil
}
