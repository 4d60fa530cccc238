package lang

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// HCL's evaluator cannot be given a budget. So it is handed one node at a time,
// with children that call back here, and the size of every result is charged to the budget.
// After an error a value is unknown, which keeps one fault to one message.

// child is an expression that HCL evaluates through a function of ours.
type child struct {
	hclsyntax.Expression
	eval evaluator
}

type evaluator func(hclsyntax.Expression, *hcl.EvalContext) cty.Value

func (c child) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return c.eval(c.Expression, ctx), nil
}

func (e evaluator) wrap(expr hclsyntax.Expression) hclsyntax.Expression {
	if expr == nil {
		return nil
	}
	return child{expr, e}
}

func (e evaluator) wrapAll(exprs []hclsyntax.Expression) []hclsyntax.Expression {
	wrapped := make([]hclsyntax.Expression, len(exprs))
	for i, expr := range exprs {
		wrapped[i] = e.wrap(expr)
	}
	return wrapped
}

// evaluated returns an expression that stands for a value already worked out.
func evaluated(v cty.Value, at hcl.Range) hclsyntax.Expression {
	return &hclsyntax.LiteralValueExpr{Val: v, SrcRange: at}
}

func (s *scope) fail(problem diag.Diagnostic) cty.Value {
	s.report(problem)
	s.noteUnknown()
	return cty.DynamicVal
}

func (ld *load) noteUnknown() {
	ld.metUnknown = true
	ld.effects++
}

// isWhollyKnown is for a value that [scope.eval] or [scope.conform] has returned. It spares most loads a slow walk.
func (ld *load) isWhollyKnown(v cty.Value) bool { return !ld.metUnknown || v.IsWhollyKnown() }

// checked reports the errors of a step that HCL took.
func (s *scope) checked(v cty.Value, problems hcl.Diagnostics) cty.Value {
	if problems.HasErrors() {
		converted := policyfile.Diagnostics(s.src.File, problems)
		s.report(converted...)
		s.spend(converted[0].At, len(problems)*bodySteps)
		return cty.DynamicVal
	}
	return v
}

// eval returns the value of an expression. ctx holds only the names that for expressions bind.
func (s *scope) eval(expr hclsyntax.Expression, ctx *hcl.EvalContext) cty.Value {
	switch expr.(type) {
	case *hclsyntax.FunctionCallExpr, *hclsyntax.ForExpr, *hclsyntax.TupleConsExpr, *hclsyntax.ConditionalExpr:
		// Partial evaluation makes expressions of its own.
		if s.src.preset && ctx == nil && s.assumed == nil {
			return s.evalOnce(expr)
		}
	}
	return s.evalAfresh(expr, ctx)
}

func (s *scope) evalAfresh(expr hclsyntax.Expression, ctx *hcl.EvalContext) cty.Value {
	v := s.evalUnweighed(expr, ctx)
	s.spendOnSize(s.src.at(expr.Range()), v, 0)
	return v
}

func (s *scope) evalUnweighed(expr hclsyntax.Expression, ctx *hcl.EvalContext) cty.Value {
	switch e := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return s.eval(e.Expression, ctx)
	case *hclsyntax.TemplateWrapExpr:
		return s.eval(e.Wrapped, ctx)
	case *hclsyntax.TemplateExpr:
		if e.IsStringLiteral() {
			return s.checked(e.Parts[0].Value(nil))
		}
	case *hclsyntax.ScopeTraversalExpr:
		return s.traverse(s.lookup(e.Traversal, ctx))
	case *hclsyntax.RelativeTraversalExpr:
		return s.traverse(s.evalUnweighed(e.Source, ctx), e.Traversal)
	case *hclsyntax.IndexExpr:
		collection := s.evalUnweighed(e.Collection, ctx)
		return s.traverse(collection, hcl.Traversal{hcl.TraverseIndex{Key: s.eval(e.Key, ctx), SrcRange: e.BracketRange}})
	case *hclsyntax.ConditionalExpr:
		return s.choose(e, ctx)
	case *hclsyntax.BinaryOpExpr:
		return s.operate(e, ctx)
	case *hclsyntax.FunctionCallExpr:
		return s.callFunction(e, ctx)
	}
	return s.checked(s.withChildrenWrapped(expr).Value(ctx))
}

// withChildrenWrapped returns a copy of a node whose children are evaluated here.
func (s *scope) withChildrenWrapped(expr hclsyntax.Expression) hclsyntax.Expression {
	eval := evaluator(s.eval)
	switch e := expr.(type) {
	case *hclsyntax.TupleConsExpr:
		node := *e
		node.Exprs = eval.wrapAll(e.Exprs)
		return &node
	case *hclsyntax.ObjectConsExpr:
		node := *e
		node.Items = make([]hclsyntax.ObjectConsItem, len(e.Items))
		for i, item := range e.Items {
			node.Items[i] = hclsyntax.ObjectConsItem{KeyExpr: evaluator(s.evalText).wrap(item.KeyExpr), ValueExpr: eval.wrap(item.ValueExpr)}
		}
		return &node
	case *hclsyntax.ObjectConsKeyExpr:
		if e.ForceNonLiteral || hcl.ExprAsKeyword(e.Wrapped) == "" {
			return eval.wrap(e.Wrapped)
		}
	case *hclsyntax.TemplateExpr:
		return &hclsyntax.TemplateExpr{Parts: evaluator(s.evalText).wrapAll(e.Parts), SrcRange: e.SrcRange}
	case *hclsyntax.TemplateJoinExpr:
		return &hclsyntax.TemplateJoinExpr{Tuple: eval.wrap(e.Tuple)}
	case *hclsyntax.ForExpr:
		node := *e
		node.CollExpr, node.KeyExpr = eval.wrap(e.CollExpr), evaluator(s.evalText).wrap(e.KeyExpr)
		node.ValExpr, node.CondExpr = eval.wrap(e.ValExpr), eval.wrap(e.CondExpr)
		return &node
	case *hclsyntax.SplatExpr:
		node := *e
		node.Source, node.Each = eval.wrap(e.Source), eval.wrap(e.Each)
		return &node
	case *hclsyntax.UnaryOpExpr:
		node := *e
		node.Val = evaluator(s.evalOperand).wrap(e.Val)
		return &node
	}
	return expr
}

// evalText evaluates what HCL is about to turn into a string.
func (s *scope) evalText(expr hclsyntax.Expression, ctx *hcl.EvalContext) cty.Value {
	v := s.eval(expr, ctx)
	if v.Type() == cty.Number && v.IsKnown() && !v.IsNull() {
		return numberText(v)
	}
	return v
}

// evalOperand evaluates what HCL may be about to turn into a number.
func (s *scope) evalOperand(expr hclsyntax.Expression, ctx *hcl.EvalContext) cty.Value {
	v := s.eval(expr, ctx)
	s.checkNumeric(s.src.at(expr.Range()), v)
	return v
}

// checkNumeric refuses a string that would become a number beyond the limits.
func (s *scope) checkNumeric(at diag.Range, v cty.Value) {
	if isString(v) {
		s.spend(at, callSteps)
		if text := v.AsString(); policyfile.IsOutsized(text) || strings.EqualFold(strings.TrimLeft(text, "+-"), "inf") {
			s.stop(policyfile.OutsizedNumber(at))
		}
	}
}

func isString(v cty.Value) bool { return v.Type() == cty.String && v.IsKnown() && !v.IsNull() }

func (s *scope) traverse(v cty.Value, steps hcl.Traversal) cty.Value {
	for _, step := range steps {
		at := s.src.at(step.SourceRange())
		s.spend(at, callSteps)
		if index, ok := step.(hcl.TraverseIndex); ok {
			s.spendOnSize(at, index.Key, 0)
			if v.Type().IsTupleType() {
				s.checkNumeric(at, index.Key)
			}
		}
		v = s.checked(step.TraversalStep(v))
	}
	return v
}

// choose evaluates only the branch that is taken. HCL would unify the types of both, in quadratic time.
func (s *scope) choose(e *hclsyntax.ConditionalExpr, ctx *hcl.EvalContext) cty.Value {
	condition := value{Value: s.eval(e.Condition, ctx), name: "the condition", at: s.src.at(e.Condition.Range())}
	switch taken := s.conform(condition, cty.Bool); {
	case !taken.IsKnown():
		return cty.DynamicVal
	case taken.IsNull():
		return s.fail(condition.mismatch(cty.Bool))
	case taken.True():
		return s.evalUnweighed(e.TrueResult, ctx)
	}
	return s.evalUnweighed(e.FalseResult, ctx)
}

func (s *scope) operate(e *hclsyntax.BinaryOpExpr, ctx *hcl.EvalContext) cty.Value {
	s.spend(s.src.at(e.SrcRange), callSteps)
	eval := evaluator(s.evalOperand)
	if e.Op == hclsyntax.OpEqual || e.Op == hclsyntax.OpNotEqual {
		eval = s.eval
	}
	left := eval(e.LHS, ctx)
	if e.Op == hclsyntax.OpLogicalAnd && left.RawEquals(cty.False) || e.Op == hclsyntax.OpLogicalOr && left.RawEquals(cty.True) {
		return left
	}
	right := eval(e.RHS, ctx)
	if (e.Op == hclsyntax.OpDivide || e.Op == hclsyntax.OpModulo) && right.RawEquals(cty.Zero) {
		return s.fail(diag.Errorf(s.src.at(e.SrcRange), "division by zero"))
	}
	node := *e
	node.LHS, node.RHS = evaluated(left, e.LHS.Range()), evaluated(right, e.RHS.Range())
	return s.checked(node.Value(ctx))
}
