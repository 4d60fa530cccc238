package syntax

import "github.com/dop251/goja/ast"

// OutsideTeaching returns the first thing that the teaching subset leaves out, or nil.
// The subset is about style: a name that is computed gets past it.
func (s *Source) OutsideTeaching(isGlobal func(name string) bool) (first *Problem) {
	declared := s.declared()
	forbid := func(node ast.Node, what string) {
		if first == nil {
			first = s.ProblemAt(node, "Forbidden in the teaching subset: "+what)
		}
	}
	property := func(node ast.Node, name string) {
		if name == "constructor" || name == "prototype" || name == "__proto__" {
			forbid(node, name)
		}
	}
	key := func(node ast.Expression) {
		if literal, ok := node.(*ast.StringLiteral); ok {
			property(literal, literal.Value.String())
		}
	}
	variable := func(node *ast.Identifier) {
		if name := node.Name.String(); !declared[name] && name != "arguments" && !isGlobal(name) {
			forbid(node, "the undeclared variable "+name)
		}
	}
	s.walk(func(node ast.Node) {
		switch node := node.(type) {
		case *ast.NewExpression, *ast.MetaProperty:
			forbid(node, "new")
		case *ast.ClassLiteral:
			forbid(node, "class")
		case *ast.ThisExpression:
			forbid(node, "this")
		case *ast.ThrowStatement:
			forbid(node, "throw")
		case *ast.TryStatement:
			forbid(node, "try")
		case *ast.RegExpLiteral:
			forbid(node, "a regular expression")
		case *ast.DotExpression:
			property(&node.Identifier, node.Identifier.Name.String())
		case *ast.BracketExpression:
			key(node.Member)
		case *ast.PropertyKeyed:
			key(node.Key)
		case *ast.PropertyShort:
			property(node, node.Name.Name.String())
			variable(&node.Name)
		case *ast.Identifier:
			variable(node)
		}
	})
	return first
}
