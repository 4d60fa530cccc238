package lang

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

// The limits on evaluation. Those that count apply to one command-line policy with all that it uses.
const (
	maxUseChain = 32
	// maxSteps bounds time and memory. Counting steps, not seconds, gives the same answer on every machine.
	maxSteps = 2_000_000
	// extraAssumedSteps pays for looking at each expression again under [Loader.Assuming].
	extraAssumedSteps = 2 * maxSteps
	// A number's text is slow to make in proportion to its exponent.
	maxBinaryExponent = 512
)

// What things cost, in steps. A step is the work of making one small value.
const (
	bytesPerStep  = 16
	integerSteps  = 2
	fractionSteps = 128
	callSteps     = 8
	bodySteps     = 32
	mergeSteps    = 3
)

// budget is what a load has used.
type budget struct{ steps, entries int }

func (ld *load) spend(at diag.Range, steps int) {
	if ld.steps += steps; ld.steps > maxSteps {
		ld.stop(diag.Errorf(at, "evaluation takes more than the limit of %d steps", maxSteps).
			WithHint("look for nested for expressions, or a value or module that is repeated many times"))
	}
}

func (ld *load) countEntries(at diag.Range, count int) {
	if ld.entries += count; ld.entries > policyfile.MaxEntries {
		ld.stop(diag.Errorf(at, "the policy has more than the limit of %d entries", policyfile.MaxEntries).
			WithHint("a grant or a deny covers everything under it, so name directories"))
	}
}

// spendOnSize spends in proportion to the size of a value, which bounds whatever is done with it next.
func (ld *load) spendOnSize(at diag.Range, v cty.Value, depth int) {
	ld.spend(at, 1)
	switch {
	case !v.IsKnown():
		ld.noteUnknown()
	case v.IsNull():
	case v.Type() == cty.String:
		ld.spend(at, len(v.AsString())/bytesPerStep)
	case v.Type() == cty.Number:
		number := v.AsBigFloat()
		if exponent := number.MantExp(nil); number.IsInf() || max(exponent, -exponent) > maxBinaryExponent {
			ld.stop(policyfile.OutsizedNumber(at))
		}
		if number.IsInt() {
			ld.spend(at, integerSteps)
		} else {
			ld.spend(at, fractionSteps)
		}
	case v.CanIterateElements():
		if depth == policyfile.MaxNesting {
			ld.stop(policyfile.NestedTooDeep(at))
		}
		for key, element := range v.Elements() {
			if key.Type() == cty.String {
				ld.spendOnSize(at, key, depth)
			}
			ld.spendOnSize(at, element, depth+1)
		}
	}
}

// mergeCost returns the steps that it takes to combine p with other policies.
func mergeCost(p *policy.Policy) int {
	steps := bodySteps + p.Entries()*mergeSteps
	for i := range p.Branches {
		steps += mergeCost(&p.Branches[i].Body)
	}
	return steps
}

// Steps returns the work that the loader has done, parsing included, in steps of evaluation.
func (l *Loader) Steps() int {
	steps := l.totalSteps
	for _, src := range l.files {
		steps += len(src.Text) / 2
	}
	return steps
}
