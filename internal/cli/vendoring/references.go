package vendoring

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/lang"
)

// reference is a place where a policy or settings name another file.
type reference struct {
	kind referenceKind
	name string
	at   hcl.Range
}

type referenceKind int

const (
	toModule referenceKind = iota
	toProfile
	toRules
)

// referencesIn finds them in every branch, and evaluates nothing: what is pinned must serve every launch.
func referencesIn(body *hclsyntax.Body) (all []reference) {
	add := func(kind referenceKind, attribute *hclsyntax.Attribute) {
		if attribute != nil {
			all = append(all, literalsIn(kind, attribute.Expr)...)
		}
	}
	add(toModule, body.Attributes["ceiling"])
	add(toRules, body.Attributes["rule_dirs"])
	var visit func(blocks hclsyntax.Blocks)
	visit = func(blocks hclsyntax.Blocks) {
		for _, block := range blocks {
			if block.Type == "use" && len(block.Labels) == 1 && lang.IsModuleName(block.Labels[0]) {
				all = append(all, reference{toModule, block.Labels[0], block.LabelRanges[0]})
			} else if block.Type == "syscalls" {
				add(toProfile, block.Body.Attributes["profile"])
			}
			visit(block.Body.Blocks)
		}
	}
	visit(body.Blocks)
	return all
}

// literalsIn returns the strings that an expression spells out: itself, the items of a list, or the results of a condition.
func literalsIn(kind referenceKind, expr hclsyntax.Expression) (all []reference) {
	var parts []hclsyntax.Expression
	switch e := expr.(type) {
	case *hclsyntax.TemplateExpr:
		if e.IsStringLiteral() {
			value, _ := e.Value(nil)
			return []reference{{kind, value.AsString(), e.Range()}}
		}
	case *hclsyntax.ParenthesesExpr:
		parts = []hclsyntax.Expression{e.Expression}
	case *hclsyntax.ConditionalExpr:
		parts = []hclsyntax.Expression{e.TrueResult, e.FalseResult}
	case *hclsyntax.TupleConsExpr:
		parts = e.Exprs
	}
	for _, part := range parts {
		all = append(all, literalsIn(kind, part)...)
	}
	return all
}
