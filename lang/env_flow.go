package lang

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
)

// Where the result of env() goes is read from the syntax, so the answer is also true for
// branches that are not taken and for variables that are not set. cty's marks give
// neither, and spread from a list's element to its neighbours.

// envCall is a call of env() whose result may be part of a value.
type envCall struct {
	// at is the place of the call's first argument.
	at diag.Range
	// name is empty unless it is written as a literal.
	name string
	// afterText is true if other text is put before the result, which then does not name a directory.
	afterText bool
}

// envCallsIn returns the calls of env() whose results may be part of an expression's value.
// A condition, a comparison or an index only chooses among values, and is no part of them.
func (s *scope) envCallsIn(expr hclsyntax.Expression) []envCall {
	switch e := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return s.envCallsIn(e.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return s.envCallsIn(e.Wrapped)
	case *hclsyntax.TemplateJoinExpr:
		return s.envCallsIn(e.Tuple)
	case *hclsyntax.TemplateExpr:
		if len(e.Parts) > 0 {
			return s.union(e, s.envCallsIn(e.Parts[0]), afterText(s.envCallsInAll(e, e.Parts[1:]...)))
		}
	case *hclsyntax.ScopeTraversalExpr:
		return s.envCallsBehind(e.Traversal)
	case *hclsyntax.RelativeTraversalExpr:
		return s.envCallsIn(e.Source)
	case *hclsyntax.IndexExpr:
		return s.envCallsIn(e.Collection)
	case *hclsyntax.SplatExpr:
		return s.envCallsIn(e.Source)
	case *hclsyntax.ConditionalExpr:
		return s.envCallsInAll(e, e.TrueResult, e.FalseResult)
	case *hclsyntax.UnaryOpExpr:
		if e.Op.Type != cty.Bool {
			return s.envCallsIn(e.Val)
		}
	case *hclsyntax.BinaryOpExpr:
		if e.Op.Type != cty.Bool {
			return s.envCallsInAll(e, e.LHS, e.RHS)
		}
	case *hclsyntax.TupleConsExpr:
		return s.envCallsInAll(e, e.Exprs...)
	case *hclsyntax.ObjectConsExpr:
		var parts []hclsyntax.Expression
		for _, item := range e.Items {
			parts = append(parts, item.KeyExpr, item.ValueExpr)
		}
		return s.envCallsInAll(e, parts...)
	case *hclsyntax.ObjectConsKeyExpr:
		return s.envCallsIn(e.Wrapped)
	case *hclsyntax.ForExpr:
		// The collection stands for the names that the loop binds.
		return s.envCallsInAll(e, e.CollExpr, e.KeyExpr, e.ValExpr)
	case *hclsyntax.FunctionCallExpr:
		return s.envCallsThrough(e)
	}
	return nil
}

func (s *scope) envCallsThrough(e *hclsyntax.FunctionCallExpr) []envCall {
	if len(e.Args) == 0 {
		return nil
	}
	first, isLiteral := literalText(e.Args[0])
	switch {
	case e.Name == "contains" || e.Name == "length":
		return nil
	case e.Name == "lookup" && len(e.Args) == 3 && !e.ExpandFinal:
		return s.envCallsInAll(e, e.Args[0], e.Args[2])
	case e.Name == "env" && !s.src.preset:
		return s.union(e, []envCall{{at: s.src.at(e.Args[0].Range()), name: first}}, s.envCallsInAll(e, e.Args...))
	case (e.Name == "format" || e.Name == "formatlist") && isLiteral && !strings.HasPrefix(first, "%"):
		return afterText(s.envCallsInAll(e, e.Args...))
	}
	return s.envCallsInAll(e, e.Args...)
}

// envCallsBehind follows a reference to a variable or a local.
func (s *scope) envCallsBehind(reference hcl.Traversal) []envCall {
	name, _ := member(reference)
	b := s.names[reference.RootName()][name]
	if b == nil {
		return nil
	} else if b.expr == nil {
		return b.given
	}
	expr := b.expr
	if field, named := member(reference[1:]); named {
		expr = fieldOf(expr, field)
	}
	calls, known := s.envCalls[expr]
	if known {
		return calls
	} else if s.following[expr] {
		// Locals can refer to each other in branches that are not taken.
		s.cycles++
		return nil
	}
	s.spend(s.src.at(reference.SourceRange()), 1+(expr.Range().End.Byte-expr.Range().Start.Byte)/bytesPerStep)
	if s.following == nil {
		s.following, s.envCalls = map[hclsyntax.Expression]bool{}, map[hclsyntax.Expression][]envCall{}
	}
	cycles := s.cycles
	s.following[expr] = true
	calls = s.envCallsIn(expr)
	delete(s.following, expr)
	if s.cycles == cycles {
		s.envCalls[expr] = calls
	}
	return calls
}

// fieldOf returns the expression of one field of a map that is written out, or else the whole.
func fieldOf(whole hclsyntax.Expression, name string) hclsyntax.Expression {
	// The search is linear, so a large map is taken as a whole.
	const mostItems = 64
	if object, ok := whole.(*hclsyntax.ObjectConsExpr); ok && len(object.Items) <= mostItems {
		// The last of a name wins, and a computed key may be any name.
		for _, item := range slices.Backward(object.Items) {
			switch hcl.ExprAsKeyword(item.KeyExpr) {
			case name:
				return item.ValueExpr
			case "":
				return whole
			}
		}
	}
	return whole
}

func (s *scope) envCallsInAll(whole hclsyntax.Expression, parts ...hclsyntax.Expression) []envCall {
	var found [][]envCall
	for _, part := range parts {
		if calls := s.envCallsIn(part); calls != nil {
			found = append(found, calls)
			s.spend(s.src.at(whole.Range()), len(calls))
		}
	}
	return s.union(whole, found...)
}

func (s *scope) union(whole hclsyntax.Expression, found ...[]envCall) []envCall {
	all := slices.Concat(found...)
	if len(all) == 0 {
		return nil
	}
	s.spend(s.src.at(whole.Range()), len(all))
	return lists.Distinct(all)
}

func afterText(calls []envCall) []envCall {
	calls = slices.Clone(calls)
	for i := range calls {
		calls[i].afterText = true
	}
	return calls
}

func literalText(expr hclsyntax.Expression) (text string, isLiteral bool) {
	if template, ok := expr.(*hclsyntax.TemplateExpr); ok && template.IsStringLiteral() {
		if v, _ := template.Parts[0].Value(nil); isString(v) {
			return v.AsString(), true
		}
	}
	return "", false
}
