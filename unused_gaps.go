package cordonc

import (
	"slices"

	"github.com/cordonc/cordonc/compile/sbpl"
	"github.com/cordonc/cordonc/compile/targets"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/lint"
	"github.com/cordonc/cordonc/policy"
)

// unusedGaps returns the entries of accept_gaps that no enforcer has a use for in any launch, on
// any host, whether every path exists or none does. So the answer is the same on any machine.
func unusedGaps(launches []launch) (unused []lint.Declaration) {
	used, runHas := map[diag.Name]bool{}, map[diag.Name]bool{}
	// emitCost is that of compiling a small policy for each enforcer, in comparisons.
	const emitCost = 400_000
	var budget launchBudget
	for _, here := range launches {
		if !here.accepts(func(entry diag.Name) bool { return !used[entry] }) {
			continue
		}
		bare := here.onReferenceHost(host.Linux)
		bare.Host.Files = host.NewMemory()
		for _, variant := range []launch{bare, here.onReferenceHost(host.Linux), here.onReferenceHost(host.Darwin)} {
			r, problems := variant.Resolve(here.command, policy.SearchAll)
			if budget.spent += emitCost; budget.spend(r, here.Policy.Branches) != nil {
				return nil // A launch that is left out may have a use for any entry.
			}
			gaps := gapFinder{r, map[gapname.Enforcer]diag.List{}}
			for _, entry := range r.AcceptGaps {
				accepted := gapname.Parse(entry.Text)
				if used[entry] = used[entry] || problems.Reaches(diag.Error) || gaps.needs(accepted); !used[entry] {
					runHas[entry] = runHas[entry] || gaps.needs(gapname.Acceptance{Enforcer: gapname.Run, Gap: accepted.Gap})
				}
			}
		}
	}
	for entry, needed := range used {
		if needed {
			continue
		}
		declaration := lint.Declaration{Kind: lint.AcceptedGap, Name: entry}
		if gap := gapname.Parse(entry.Text).Gap; runHas[entry] {
			declaration.Instead = string(gap)
		}
		unused = append(unused, declaration)
	}
	slices.SortFunc(unused, func(a, b lint.Declaration) int { return a.At.Compare(b.At) })
	return unused
}

// accepts reports whether some entry of accept_gaps meets the condition.
func (l launch) accepts(condition func(diag.Name) bool) bool {
	return slices.ContainsFunc(l.Policy.AcceptGaps, condition) ||
		slices.ContainsFunc(l.Policy.Branches, func(b policy.Branch) bool { return slices.ContainsFunc(b.Body.AcceptGaps, condition) })
}

// gapFinder finds the gaps of one resolved policy, and compiles it at most once for each enforcer.
type gapFinder struct {
	r     *policy.Resolved
	found map[gapname.Enforcer]diag.List
}

// needs reports whether an enforcer that the entry is about has its gap.
func (f *gapFinder) needs(accepted gapname.Acceptance) bool {
	has := func(enforcer gapname.Enforcer, possible []enforce.Gap, find func() diag.List) bool {
		i := slices.IndexFunc(possible, func(gap enforce.Gap) bool { return accepted.Covers(enforcer, gap.Name) })
		if _, known := f.found[enforcer]; i >= 0 && !known {
			f.found[enforcer] = find()
		}
		return i >= 0 && slices.ContainsFunc(f.found[enforcer], possible[i].Matches)
	}
	for _, target := range targets.All() {
		if target.System == f.r.Host.OS && has(target.Name.Enforcer(), target.Gaps, func() diag.List { return emitAll(target, f.r) }) {
			return true
		}
	}
	underRun := slices.DeleteFunc(enforce.Gaps(), func(gap enforce.Gap) bool { return !gap.UnderRun })
	return has(gapname.Run, underRun, func() diag.List { return possibleRunGaps(f.r) })
}

func emitAll(target targets.Descriptor, r *policy.Resolved) (all diag.List) {
	for _, format := range target.Formats {
		_, problems := format.Emit(r, nil)
		all.Add(problems...)
	}
	return all
}

// possibleRunGaps returns every gap that run has on some host of the policy's system, or can be told to leave open.
func possibleRunGaps(r *policy.Resolved) (gaps diag.List) {
	if r.Host.OS == host.Darwin {
		_, gaps = sbpl.Compile(r)
	} else {
		_, gaps = enforce.NewPlan(r.Supervised())
		gaps.Add(enforce.OpenAbstractSockets(r, "the kernel may be old")...)
	}
	if len(r.Policy.Code.Languages()) > 0 {
		gaps.Add(enforce.MemoryLimit.At(diag.Range{}, "eval limits memory by default"))
	}
	return slices.Concat(gaps,
		enforce.LimitGap(enforce.MemoryLimit, r.Limits.Memory), enforce.LimitGap(enforce.ProcessLimit, r.Limits.Processes),
		enforce.LimitGap(enforce.WallTimeLimit, r.Limits.WallTime), enforce.LimitGap(enforce.OutputLimit, r.Limits.OutputSize))
}
