package lang

import (
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/internal/base/lists"
)

// Most of a preset comes out the same for every policy that uses it. So the latest result of each
// expression is kept, with the variables and locals that it read, and is used again while those are equal.
// An expression that reads the launch itself is always evaluated, so no result can go stale.

// presetResults has a *presetResult for each [hclsyntax.Expression] of [parsedPresets].
var presetResults sync.Map

type presetResult struct {
	value cty.Value
	reads []read
	// steps is what evaluating cost. Using the result costs the same, so that the limit does not depend on what was loaded before.
	steps int
}

// read is a value that an expression took from a variable or local.
type read struct {
	root, name string
	value      cty.Value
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
		distinct := lists.DistinctBy(slices.Clone(s.reads[reads:]), func(r read) [2]string { return [2]string{r.root, r.name} })
		presetResults.Store(expr, &presetResult{v, distinct, s.steps - steps})
	}
	return v
}

// differs reports whether a variable or local has another value now, or none yet.
func (s *scope) differs(r read) bool {
	b := s.names[r.root][r.name]
	return b == nil || !b.done || !b.value.RawEquals(r.value)
}
