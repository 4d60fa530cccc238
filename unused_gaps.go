package cordonc

import (
	"slices"

	"github.com/cordonc/cordonc/compile/sbpl"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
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
			gaps := gapFinder{r, map[policy.Enforcer]diag.List{}}
			for _, entry := range r.AcceptGaps {
				accepted := policy.ParseAcceptance(entry.Text)
				if used[entry] = used[entry] || problems.Reaches(diag.Error) || gaps.needs(accepted); !used[entry] {
					runHas[entry] = runHas[entry] || gaps.needs(policy.Acceptance{Enforcer: policy.Run, Gap: accepted.Gap})
				}
			}
		}
	}
	for entry, needed := range used {
		if needed {
			continue
		}
		declaration := lint.Declaration{Kind: lint.AcceptedGap, Name: entry}
		if gap := policy.ParseAcceptance(entry.Text).Gap; runHas[entry] {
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
	found map[policy.Enforcer]diag.List
}

// needs reports whether an enforcer that the entry is about has its gap.
func (f *gapFinder) needs(accepted policy.Acceptance) bool {
	return slices.ContainsFunc(enforce.Gaps(), func(gap enforce.Gap) bool {
		return slices.ContainsFunc(gap.Enforcers, func(enforcer policy.Enforcer) bool {
			return accepted.Covers(enforcer, gap.Name) && slices.ContainsFunc(f.shortfalls(enforcer), gap.Matches)
		})
	})
}

func (f *gapFinder) shortfalls(enforcer policy.Enforcer) diag.List {
	list, known := f.found[enforcer]
	if known {
		return list
	}
	if enforcer == policy.Run {
		list = possibleRunGaps(f.r)
	}
	for _, o := range outputs {
		if o.target.Enforcer() == enforcer && SystemOf(o.target) == f.r.Host.OS {
			_, more := o.emit(f.r, nil)
			list.Add(more...)
		}
	}
	f.found[enforcer] = list
	return list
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
