package cordonc

import (
	"slices"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
)

// unusedGaps returns the entries of accept_gaps that no output of any launch has a use for,
// whether every path exists or none does. So the answer is the same on any machine.
func unusedGaps(launches []launch) (unused []lint.Declaration) {
	used := map[policy.Name]bool{}
	for _, here := range launches {
		if !here.accepts(func(entry policy.Name) bool { return !used[entry] }) {
			continue
		}
		bare := here.sketched(host.Linux)
		bare.Host.Files = host.NewMemory()
		for _, variant := range []launch{bare, here.sketched(host.Linux), here.sketched(host.Darwin)} {
			r, problems := variant.Resolve(here.command, policy.SearchAll)
			for _, entry := range r.AcceptGaps {
				used[entry] = used[entry] || problems.Reaches(diag.Error) || hasGap(r, entry)
			}
		}
	}
	for entry, needed := range used {
		if !needed {
			unused = append(unused, lint.Declaration{Kind: lint.AcceptedGap, Name: entry})
		}
	}
	slices.SortFunc(unused, func(a, b lint.Declaration) int { return a.At.Compare(b.At) })
	return unused
}

// accepts reports whether some entry of accept_gaps meets the condition.
func (l launch) accepts(condition func(policy.Name) bool) bool {
	return slices.ContainsFunc(l.Policy.AcceptGaps, condition) ||
		slices.ContainsFunc(l.Policy.Branches, func(b policy.Branch) bool { return slices.ContainsFunc(b.Body.AcceptGaps, condition) })
}

func hasGap(r *policy.Resolved, entry policy.Name) bool {
	for _, o := range outputs {
		possible := slices.ContainsFunc(compile.Gaps(), func(gap compile.Gap) bool {
			return slices.Contains(gap.Targets, o.target) && compile.Accepts(entry, o.target, gap.Name)
		})
		if !possible || SystemOf(o.target) != r.Host.OS {
			continue
		}
		_, shortfalls := o.emit(r, nil)
		if slices.ContainsFunc(shortfalls, func(d diag.Diagnostic) bool { return compile.Accepts(entry, o.target, d.Code) }) {
			return true
		}
	}
	return false
}
