package cordonc

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// fewPrograms can always be judged: their cost is a small multiple of the policy's own.
const fewPrograms = 4

// checkPrograms refuses to judge a policy once for each of its own and the other
// policies' programs, if that would take more than [policy.MaxComparisons].
func (l *Loaded) checkPrograms(others ...*Loaded) error {
	programs := l.Policy.Programs()
	for _, other := range others {
		programs = append(programs, slices.DeleteFunc(other.Policy.Programs(), l.hasProgram())...)
	}
	if len(programs) <= fewPrograms {
		return nil
	}
	return limitPrograms(programs, l.sharedCost())
}

// checkBuildsForPrograms is checkPrograms for goldens, which load the whole policy for each program and target.
func (l *Loaded) checkBuildsForPrograms() error {
	// What loading and emitting cost for each entry, and for each block, in comparisons.
	const branchEntryCost = 512
	programs := l.Policy.Programs()
	if len(programs) <= fewPrograms {
		return nil
	}
	cost := 4 * l.sharedCost()
	for _, branch := range l.Policy.Branches {
		cost += branchEntryCost * (1 + branch.Body.Entries())
	}
	return limitPrograms(programs, cost)
}

func (l *Loaded) hasProgram() func(policy.Name) bool {
	own := l.byProgram().branches
	return func(program policy.Name) bool { return own[program.Text] != nil }
}

// sharedCost returns the cost of what applies to every program, on the platform where that is higher.
func (l *Loaded) sharedCost() (cost int) {
	here := l.byProgram().launch("")
	for _, on := range []launch{here, here.sketched(otherSystem(here.Host.OS))} {
		resolved, _ := on.judged() // Its problems are found again when it is judged.
		cost = max(cost, resolved.Cost())
	}
	// diff looks at each variable that is read, for each program.
	return cost + 16*len(l.loader.EnvReads())
}

func limitPrograms(programs []policy.Name, cost int) error {
	most := max(policy.MaxComparisons/max(cost, 1), fewPrograms)
	if len(programs) <= most {
		return nil
	}
	slices.SortFunc(programs, func(a, b policy.Name) int { return a.At.Compare(b.At) })
	problem := diag.Errorf(programs[most].At, "%d programs are more than the limit of %d for a policy of this size", len(programs), most).
		WithHint("move entries into the program blocks that need them, or give groups of programs a policy each")
	problem.Detail = "the policy is judged once for each program, which would take more than the limit of 64,000,000 comparisons"
	return diag.List{problem}
}
