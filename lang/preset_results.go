package lang

import (
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
)

// Most of a preset comes out the same for every policy that uses it. So the latest result of each
// expression is kept, with the variables and locals that it read, and is used again while those are equal.
// An expression that reads the launch itself is always evaluated, so no result can go stale.

// presetResults has a *presetResult for each [hclsyntax.Expression] of [parsedPresets].
var presetResults sync.Map

type presetResult struct {
	value cty.Value
	// reads are the variables and locals that it was made from. They are done, and so no longer change.
	reads []*binding
	// steps is what evaluating cost. Using the result costs the same, so that the limit does not depend on what was loaded before.
	steps int
}

// evalOnce is [scope.evalAfresh] for an expression of [parsedPresets] that is outside any loop.
func (s *scope) evalOnce(expr hclsyntax.Expression) cty.Value {
	if stored, found := presetResults.Load(expr); found {
		if result := stored.(*presetResult); !slices.ContainsFunc(result.reads, s.differs) {
			s.spend(s.src.at(expr.Range()), result.steps)
			s.reads = append(s.reads, result.reads...)
			return result.value
		}
	}
	reads, steps, effects := len(s.reads), s.steps, s.effects
	v := s.evalAfresh(expr, nil)
	if s.effects == effects {
		presetResults.Store(expr, &presetResult{v, lists.Distinct(slices.Clone(s.reads[reads:])), s.steps - steps})
	}
	return v
}

// differs reports whether a variable or local of an earlier load has another value now, or none yet.
func (s *scope) differs(earlier *binding) bool {
	b := s.names[earlier.root][earlier.name]
	if b == nil || !b.done {
		return true
	}
	if !slices.Contains(s.unchanged, earlier) {
		if !b.value.RawEquals(earlier.value) {
			return true
		}
		s.unchanged = append(s.unchanged, earlier)
	}
	return false
}

var rehearsal sync.Once

// rehearsePresets has another processor fill [presetResults] for the presets that the process's first such
// body uses. It starts from the last, while the load starts from the first.
func (l *Loader) rehearsePresets(body *hclsyntax.Body) {
	names := presetsUsedBy(body)
	if len(names) < 2 {
		return
	}
	rehearsal.Do(func() {
		go func() {
			for _, name := range slices.Backward(names[len(names)/2:]) {
				_, _ = newLoader(Options{Host: host.Reference(host.Linux, "")}, l.language).Preset(name, diag.Range{})
			}
		}()
	})
}
