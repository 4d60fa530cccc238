package cordonc

import (
	"iter"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/internal/remedy"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// Advisor returns what gives the hints for a report of the run. Use it only after [Pending.Wait].
func (p *Pending) Advisor() remedy.Advisor { return p.loaded.advisor(p.Resolved) }

func (l *Loaded) advisor(r *policy.Resolved) remedy.Advisor {
	return remedy.Advisor{Policy: r, Quote: policyfile.Quote, Mask: l.loader.Mask(), Variants: variants{l, r.Program}}
}

// variants implements [remedy.Variants].
type variants struct {
	*Loaded
	program string
}

func (v variants) With(grant policy.Policy) *policy.Resolved {
	return v.resolve(v.Policy, grant)
}

func (v variants) resolve(p, grant policy.Policy) *policy.Resolved {
	selected := p.Override(grant).Select(policy.Condition{Platform: v.Host.OS, Program: v.program})
	r, problems := v.resolveSelected(selected, v.program, policy.SearchShallow)
	return lists.Either(problems.Reaches(diag.Error), nil, r)
}

func (v variants) Settings(preset diag.Range, entries []string, grant policy.Policy) iter.Seq2[remedy.Setting, *policy.Resolved] {
	var exceptions, switches []lang.PresetVariable
	for _, variable := range v.loader.PresetVariables() {
		// A preset that uses another, as claude does autorun, passes its own variables on.
		if variable.File == preset.Filename() || variable.UsedAt == preset.OutsidePresets() {
			exceptions, switches = append(exceptions, variable.WithEach(entries)...), append(switches, variable.Flipped()...)
		}
	}
	return func(yield func(remedy.Setting, *policy.Resolved) bool) {
		// An exception gives less away than a switch.
		for _, variable := range slices.Concat(exceptions, switches) {
			other, err := load(v.source, v.loader.With(variable))
			if err != nil {
				continue
			}
			setting := remedy.Setting{Variable: variable.Name, Value: variable.Value(), UsedAt: variable.UsedAt}
			if r := v.resolve(other.Policy, grant); r != nil && !yield(setting, r) {
				return
			}
		}
	}
}
