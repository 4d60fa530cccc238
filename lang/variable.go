package lang

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// variable returns the value of a variable block: what the caller gave, or else its default.
func (s *scope) variable(b *binding) cty.Value {
	block := b.variable
	name, at := block.Labels[0], s.src.at(block.LabelRanges[0])
	if !hclsyntax.ValidIdentifier(name) {
		s.report(diag.Errorf(at, "%q cannot name a variable", name).WithHint(`use letters, digits, "_" and "-", starting with a letter`))
	}
	s.refuseBlocks(block)
	attrs := s.attributesOf(block, "default", "description", "type")
	if description, set := attrs["description"]; set {
		s.text(s.untracked(description.expr).named(description.name))
	}
	wanted := s.typeOf(attrs["type"])
	fallback, hasDefault := attrs["default"]

	if given, set := s.call.arguments[name]; set && (!given.IsNull() || !hasDefault) {
		b.given = given.envCalls
		return s.conform(given.named(name), wanted)
	}
	if s.call.commandLine {
		s.settable[name] = true
		for _, flag := range slices.Backward(s.Vars) {
			if flag.Name == name {
				return s.fromFlag(b, flag, wanted, fallback)
			}
		}
	}
	switch {
	case hasDefault:
		b.expr = block.Body.Attributes["default"].Expr
		return s.conform(s.untracked(b.expr).named(name), wanted)
	case !s.call.commandLine:
		s.report(diag.Errorf(s.call.at, "%s needs a value for its variable %q", s.src.Name, name).
			WithRelated(at, "declared here, with no default").WithHint("add %s = ... to the use block", name))
	case !s.AllowUnsetVars:
		s.report(diag.Errorf(at, "the variable %q has no value", name).WithHint("pass --var %s=VALUE, or give it a default", name))
	}
	return cty.DynamicVal
}

func (s *scope) typeOf(attr attribute) cty.Type {
	if attr.expr == nil {
		return cty.DynamicPseudoType
	}
	wanted, problems := typeexpr.TypeConstraint(attr.expr)
	inner := wanted
	for inner.IsListType() || inner.IsMapType() {
		inner = inner.ElementType()
	}
	if problems.HasErrors() || !inner.IsPrimitiveType() && inner != cty.DynamicPseudoType {
		s.report(diag.Errorf(s.src.at(attr.expr.Range()), "this is not a type that a variable can have").
			WithHint("the types are string, number, bool, any, list(TYPE) and map(TYPE), without quotes"))
		return cty.DynamicPseudoType
	}
	return wanted
}

// flagType returns what a --var is read as: text, unless the variable's type or default is something else.
func (s *scope) flagType(wanted cty.Type, fallback attribute) cty.Type {
	if wanted != cty.DynamicPseudoType || fallback.expr == nil {
		return wanted
	}
	// The default is only looked at for its type, so its errors, such as an unset env(), do not count.
	switch example := s.quietly(fallback).Type(); {
	case example.IsTupleType():
		return cty.List(cty.DynamicPseudoType)
	case example.IsObjectType():
		return cty.Map(cty.DynamicPseudoType)
	default:
		return example
	}
}

// fromFlag reads a --var.
func (s *scope) fromFlag(b *binding, flag Var, wanted cty.Type, fallback attribute) cty.Value {
	wanted = s.flagType(wanted, fallback)
	given := value{Value: cty.StringVal(flag.Value), name: flag.Name, at: flag.At}
	if wanted.IsCollectionType() {
		file := &diag.File{Name: "--var " + flag.Name, Text: []byte(flag.Value)}
		if policyfile.CheckTokens(file) == nil {
			if expr, problems := hclsyntax.ParseExpression(file.Text, file.Name, hcl.InitialPos); isCollection(expr) && !problems.HasErrors() {
				apart := &scope{load: s.load, src: &source{File: file}}
				s.trace.flagFiles = append(s.trace.flagFiles, file)
				given.Value, b.given = apart.eval(expr, nil), apart.envCallsIn(expr)
			}
		}
	}
	return s.conform(given, wanted)
}

func isCollection(expr hclsyntax.Expression) bool {
	switch expr.(type) {
	case *hclsyntax.TupleConsExpr, *hclsyntax.ObjectConsExpr:
		return true
	}
	return false
}

// quietly evaluates an attribute for the sake of its type, with no variables or locals to refer to.
func (s *scope) quietly(attr attribute) cty.Value {
	s.muted++
	defer func() { s.muted-- }()
	return (&scope{load: s.load, src: s.src}).untracked(attr.expr).Value
}

// conform converts a value to a type. Lists stay tuples and maps stay objects,
// because cty takes quadratic time to unify the types of their elements.
func (s *scope) conform(v value, wanted cty.Type) cty.Value {
	switch {
	case wanted == cty.DynamicPseudoType || !v.IsKnown() || v.IsNull():
		return v.Value
	case wanted.IsListType() && v.Type().IsTupleType():
		elements := v.AsValueSlice()
		for i, element := range elements {
			elements[i] = s.conform(v.element(element), wanted.ElementType())
		}
		return cty.TupleVal(elements)
	case wanted.IsMapType() && v.Type().IsObjectType():
		elements := v.AsValueMap()
		for key, element := range elements {
			elements[key] = s.conform(v.element(element), wanted.ElementType())
		}
		return cty.ObjectVal(elements)
	case wanted == cty.String && v.Type() == cty.Number:
		return numberText(v.Value)
	case wanted.IsPrimitiveType() && v.Type().IsPrimitiveType():
		if wanted == cty.Number {
			s.checkNumeric(v.at, v.Value)
		}
		if converted, err := convert.Convert(v.Value, wanted); err == nil {
			return converted
		}
	}
	return s.fail(v.mismatch(wanted))
}

// numberText converts a number to a string, sparing whole numbers cty's slow search for the shortest form.
func numberText(number cty.Value) cty.Value {
	if exact := number.AsBigFloat(); exact.IsInt() {
		whole, _ := exact.Int(nil)
		return cty.StringVal(whole.String())
	}
	text, _ := convert.Convert(number, cty.String) // Every number has a text.
	return text
}
