package lang

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
)

// Partial evaluation turns an expression into a [term]. Whatever is constant goes to the ordinary evaluator.

// loopNames holds what the enclosing for expressions and splats bind.
type loopNames struct {
	terms map[string]*term
	// depth counts the loops that could not be unrolled, and numbers their names.
	depth int
}

func (n loopNames) with(e *hclsyntax.ForExpr, key, element *term) loopNames {
	terms := map[string]*term{}
	maps.Copy(terms, n.terms)
	terms[e.KeyVar], terms[e.ValVar] = key, element
	return loopNames{terms, n.depth}
}

// termOf evaluates an expression as far as the assumptions allow. An error gives a term that [fails].
func (s *scope) termOf(expr hclsyntax.Expression) *term {
	s.muted++
	defer func() { s.muted-- }()
	return s.reduce(expr, loopNames{})
}

func (s *scope) reduce(expr hclsyntax.Expression, names loopNames) *term {
	if ctx, is := s.constantContext(expr, names); is {
		return constant(s.eval(expr, ctx))
	}
	t := s.reduceParts(expr, names)
	s.spend(s.src.at(expr.Range()), callSteps+len(t.args)+len(t.text)/bytesPerStep)
	return t
}

// constantContext reports whether an expression names only constants, and returns those that loops bind.
func (s *scope) constantContext(expr hclsyntax.Expression, names loopNames) (ctx *hcl.EvalContext, is bool) {
	is = true
	visit(expr, func(node hclsyntax.Expression) {
		s.spend(s.src.at(node.Range()), 1)
		if call, isCall := node.(*hclsyntax.FunctionCallExpr); isCall && s.language.functions[call.Name].readsLaunch {
			is = false
		}
	})
	ctx = &hcl.EvalContext{Variables: map[string]cty.Value{}}
	for _, reference := range expr.Variables() {
		if !is {
			break
		}
		t, _ := s.referent(reference, names)
		if is = t.isConstant(); names.terms[reference.RootName()] != nil {
			ctx.Variables[reference.RootName()] = t.value
		}
	}
	return ctx, is
}

// referent is [scope.lookup] for terms.
func (s *scope) referent(reference hcl.Traversal, names loopNames) (*term, hcl.Traversal) {
	root := reference.RootName()
	if t := names.terms[root]; t != nil {
		return t, reference[1:]
	}
	name, named := member(reference)
	if b := s.names[root][name]; b != nil {
		return s.termOfBinding(b), reference[2:]
	} else if root == rootPath && named {
		return s.pathTerm(name), reference[2:]
	}
	return constant(cty.DynamicVal), nil
}

func (s *scope) termOfBinding(b *binding) *term {
	if b.term != nil {
		return b.term
	}
	if s.depth++; b.started || s.depth > 1000 {
		s.stop(diag.Errorf(s.src.at(b.at), "%s.%s depends on itself, or on too many others, in some launch", b.root, b.name))
	}
	if b.started = true; b.variable != nil {
		b.term = s.variableTerm(b)
	} else {
		b.term = s.termOf(b.local)
	}
	s.depth--
	b.value, b.done = b.term.value, true
	return b.term
}

func (s *scope) reduceAll(exprs []hclsyntax.Expression, names loopNames) []*term {
	terms := make([]*term, len(exprs))
	for i, expr := range exprs {
		terms[i] = s.reduce(expr, names)
	}
	return terms
}

// folded returns the value of a node whose children have all become constants, or else the residual term.
func (s *scope) folded(residual *term, at hcl.Range, node func(children []hclsyntax.Expression) hclsyntax.Expression) *term {
	var children []hclsyntax.Expression
	for _, arg := range residual.args {
		if !arg.isConstant() {
			return residual
		}
		children = append(children, evaluated(arg.value, at))
	}
	return constant(s.eval(node(children), nil))
}

func (s *scope) reduceParts(expr hclsyntax.Expression, names loopNames) *term {
	at := expr.Range()
	switch e := expr.(type) {
	case *hclsyntax.ParenthesesExpr:
		return s.reduce(e.Expression, names)
	case *hclsyntax.TemplateWrapExpr:
		return s.reduce(e.Wrapped, names)
	case *hclsyntax.ObjectConsKeyExpr:
		return s.reduce(e.Wrapped, names)
	case *hclsyntax.ScopeTraversalExpr:
		t, steps := s.referent(e.Traversal, names)
		return s.traversed(t, steps)
	case *hclsyntax.RelativeTraversalExpr:
		return s.traversed(s.reduce(e.Source, names), e.Traversal)
	case *hclsyntax.IndexExpr:
		return s.indexed(s.reduce(e.Collection, names), s.reduce(e.Key, names), at)
	case *hclsyntax.TupleConsExpr:
		return s.foldedTuple(s.reduceAll(e.Exprs, names), at)
	case *hclsyntax.ObjectConsExpr:
		var pairs []*term
		for _, item := range e.Items {
			pairs = append(pairs, s.reduce(item.KeyExpr, names), s.reduce(item.ValueExpr, names))
		}
		return s.foldedObject(pairs, at)
	case *hclsyntax.TemplateExpr:
		parts := s.reduceAll(e.Parts, names)
		for i, part := range parts {
			parts[i] = s.converted(part, cty.String, at)
		}
		return s.templateOf(parts)
	case *hclsyntax.TemplateJoinExpr:
		return s.foldedCall("join", []*term{constant(cty.StringVal("")), s.reduce(e.Tuple, names)}, at)
	case *hclsyntax.ConditionalExpr:
		condition := s.converted(s.reduce(e.Condition, names), cty.Bool, at)
		return chosen(condition, func() *term { return s.reduce(e.TrueResult, names) }, func() *term { return s.reduce(e.FalseResult, names) })
	case *hclsyntax.UnaryOpExpr:
		operand := s.reduce(e.Val, names)
		return s.folded(compound(otherTerm, operators[e.Op]+operand.String(), operand), at, func(c []hclsyntax.Expression) hclsyntax.Expression {
			return &hclsyntax.UnaryOpExpr{Op: e.Op, Val: c[0], SrcRange: at, SymbolRange: at}
		})
	case *hclsyntax.BinaryOpExpr:
		return s.reduceOperation(e, names)
	case *hclsyntax.FunctionCallExpr:
		return s.reduceCall(e, names)
	case *hclsyntax.ForExpr:
		return s.reduceLoop(e, names)
	case *hclsyntax.SplatExpr:
		source := s.reduce(e.Source, names)
		each := s.splatted(e.Each, names)
		return compound(otherTerm, source.String()+"[*]"+each.text, source, each)
	}
	s.stop(diag.Errorf(s.src.at(at), "this expression cannot be followed through other launches"))
	return nil
}

// splatted spells the steps that follow "[*]".
func (s *scope) splatted(each hclsyntax.Expression, names loopNames) *term {
	switch e := each.(type) {
	case *hclsyntax.RelativeTraversalExpr:
		return s.traversed(s.splatted(e.Source, names), e.Traversal)
	case *hclsyntax.IndexExpr:
		return s.indexed(s.splatted(e.Collection, names), s.reduce(e.Key, names), e.SrcRange)
	case *hclsyntax.SplatExpr:
		return called("splat", s.splatted(e.Source, names), s.splatted(e.Each, names))
	}
	return &term{text: ".each"}
}

func (s *scope) foldedTuple(elements []*term, at hcl.Range) *term {
	return s.folded(tupleOf(elements...), at, func(c []hclsyntax.Expression) hclsyntax.Expression {
		return &hclsyntax.TupleConsExpr{Exprs: c, SrcRange: at}
	})
}

func (s *scope) foldedObject(pairs []*term, at hcl.Range) *term {
	return s.folded(objectOf(pairs...), at, func(c []hclsyntax.Expression) hclsyntax.Expression { return objectExpr(c, at) })
}

func objectExpr(pairs []hclsyntax.Expression, at hcl.Range) hclsyntax.Expression {
	object := &hclsyntax.ObjectConsExpr{SrcRange: at}
	for pair := range slices.Chunk(pairs, 2) {
		object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: pair[0], ValueExpr: pair[1]})
	}
	return object
}

func (s *scope) foldedCall(name string, args []*term, at hcl.Range) *term {
	return s.folded(called(name, args...), at, func(c []hclsyntax.Expression) hclsyntax.Expression {
		return &hclsyntax.FunctionCallExpr{Name: name, Args: c, NameRange: at, OpenParenRange: at, CloseParenRange: at}
	})
}

func chosen(condition *term, then, otherwise func() *term) *term {
	switch {
	case !condition.isConstant():
		return conditional(condition, then(), otherwise())
	case condition.value.IsNull():
		return constant(cty.DynamicVal)
	case condition.value.True():
		return then()
	}
	return otherwise()
}

// converted is [scope.conform] for terms.
func (s *scope) converted(t *term, wanted cty.Type, at hcl.Range) *term {
	switch {
	case t.isConstant():
		return constant(s.conform(value{Value: t.value, at: s.src.at(at)}, wanted))
	case wanted == cty.DynamicPseudoType, wanted == cty.String && t.isText, wanted == cty.Bool && t.kind == otherTerm && t.name == "bool":
		return t
	}
	name := strings.ReplaceAll(strings.TrimSuffix(wanted.FriendlyName(), " of dynamic"), " ", "_")
	conversion := compound(conversionTerm, name+"("+t.String()+")", t)
	conversion.isText = wanted == cty.String && t.neverNull()
	return conversion
}

func (s *scope) traversed(t *term, steps hcl.Traversal) *term {
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			t = s.indexed(t, constant(cty.StringVal(step.Name)), step.SrcRange)
		case hcl.TraverseIndex:
			t = s.indexed(t, constant(step.Key), step.SrcRange)
		}
	}
	return t
}

func (s *scope) indexed(collection, key *term, at hcl.Range) *term {
	if collection.isConstant() && key.isConstant() {
		return constant(s.traverse(collection.value, hcl.Traversal{hcl.TraverseIndex{Key: key.value, SrcRange: at}}))
	} else if field := s.field(collection, key, constant(cty.DynamicVal), at); field != nil {
		return field
	} else if name, is := key.literal(); is && hclsyntax.ValidIdentifier(name) {
		return compound(otherTerm, collection.String()+"."+name, collection)
	}
	return compound(otherTerm, fmt.Sprintf("%s[%s]", collection, key), collection, key)
}

// field returns an object's value for a key, or missing if it has none. It returns nil if that is not known.
func (s *scope) field(object, key, missing *term, at hcl.Range) *term {
	pairs, is := object.parts(objectTerm)
	found, known := missing, is && key.isText
	for i := 0; is && i < len(pairs); i += 2 {
		same, decided := s.equal(key, pairs[i], at)
		if known = known && decided && pairs[i].isText; same {
			found = pairs[i+1]
		}
	}
	if !known {
		return nil
	}
	return found
}

var operators = map[*hclsyntax.Operation]string{
	hclsyntax.OpLogicalOr: "||", hclsyntax.OpLogicalAnd: "&&", hclsyntax.OpLogicalNot: "!", hclsyntax.OpEqual: "==", hclsyntax.OpNotEqual: "!=",
	hclsyntax.OpGreaterThan: ">", hclsyntax.OpGreaterThanOrEqual: ">=", hclsyntax.OpLessThan: "<", hclsyntax.OpLessThanOrEqual: "<=",
	hclsyntax.OpAdd: "+", hclsyntax.OpSubtract: "-", hclsyntax.OpMultiply: "*", hclsyntax.OpDivide: "/", hclsyntax.OpModulo: "%", hclsyntax.OpNegate: "-",
}

func (s *scope) reduceOperation(e *hclsyntax.BinaryOpExpr, names loopNames) *term {
	left := s.reduce(e.LHS, names)
	isLogical := e.Op == hclsyntax.OpLogicalAnd || e.Op == hclsyntax.OpLogicalOr
	if isLogical && left.isConstant() && left.value.RawEquals(cty.BoolVal(e.Op == hclsyntax.OpLogicalOr)) {
		return left
	}
	right := s.reduce(e.RHS, names)
	if e.Op == hclsyntax.OpEqual || e.Op == hclsyntax.OpNotEqual {
		if left.isConstant() {
			left, right = right, left
		}
		if same, decided := s.equal(left, right, e.SrcRange); decided {
			return constant(cty.BoolVal(same == (e.Op == hclsyntax.OpEqual)))
		}
	}
	t := compound(otherTerm, fmt.Sprintf("(%s %s %s)", left, operators[e.Op], right), left, right)
	if t.name = e.Op.Type.FriendlyName(); isLogical && !left.isConstant() {
		t.traits = t.traits&^fails | left.traits
	}
	return s.folded(t, e.SrcRange, func(c []hclsyntax.Expression) hclsyntax.Expression {
		return &hclsyntax.BinaryOpExpr{LHS: c[0], Op: e.Op, RHS: c[1], SrcRange: e.SrcRange}
	})
}

func (s *scope) reduceCall(e *hclsyntax.FunctionCallExpr, names loopNames) *term {
	args, at := s.reduceAll(e.Args, names), e.Range()
	if last := len(args) - 1; e.ExpandFinal {
		elements, is := args[last].parts(tupleTerm)
		if !is {
			elements = []*term{compound(otherTerm, args[last].String()+"...", args[last])}
			return s.launchCall(e.Name+"_expanded", slices.Concat(args[:last], elements))
		}
		args = slices.Concat(args[:last], elements)
	}
	switch {
	case e.Name == "env" && (len(args) == 1 || len(args) == 2) && args[0].isConstant() && args[0].isText:
		return s.envTerm(args)
	case s.language.functions[e.Name].readsLaunch:
		return s.launchCall(e.Name, args)
	case e.Name == "lookup" && len(args) == 3:
		if field := s.field(args[0], args[1], args[2], at); field != nil {
			return field
		}
	case e.Name == "contains" && len(args) == 2 && !args[1].isConstant():
		elements, absent := args[0].parts(tupleTerm)
		for _, element := range elements {
			same, decided := s.equal(args[1], element, at)
			absent = absent && decided && !same
		}
		if absent {
			return constant(cty.False)
		}
	case e.Name == "coalesce":
		for _, arg := range args {
			if empty, decided := s.equal(arg, constant(cty.StringVal("")), at); !decided || !arg.isText {
				break
			} else if !empty {
				return arg
			}
		}
	}
	return s.foldedCall(e.Name, args, at)
}

// reduceLoop unrolls a loop whose collection has a known shape.
func (s *scope) reduceLoop(e *hclsyntax.ForExpr, names loopNames) *term {
	collection, at := s.reduce(e.CollExpr, names), e.SrcRange
	filter := func(inner loopNames) *term {
		if e.CondExpr == nil {
			return constant(cty.True)
		}
		return s.converted(s.reduce(e.CondExpr, inner), cty.Bool, at)
	}
	var pairs []*term
	elements, unrolls := collection.parts(tupleTerm)
	if unrolls {
		for i, element := range elements {
			pairs = append(pairs, constant(cty.NumberIntVal(int64(i))), element)
		}
	} else if collection.isConstant() {
		pairs, unrolls = collection.parts(objectTerm)
	}
	if !unrolls || e.Group {
		names.depth++
		key, element := &term{text: fmt.Sprint("k", names.depth)}, &term{text: fmt.Sprint("v", names.depth)}
		inner := names.with(e, key, element)
		head, result := key.text+", "+element.text, s.reduce(e.ValExpr, inner)
		if e.KeyExpr == nil {
			return loopOf(head, collection, filter(inner), result)
		}
		return called("to_map", loopOf(head, collection, filter(inner), tupleOf(s.reduce(e.KeyExpr, inner), result)), constant(cty.BoolVal(e.Group)))
	}

	join, collect := "concat", s.foldedTuple
	if e.KeyExpr != nil {
		join, collect = "merge", s.foldedObject
	}
	var pieces, kept []*term
	filtered := false
	for pair := range slices.Chunk(pairs, 2) {
		inner := names.with(e, pair[0], pair[1])
		condition := filter(inner)
		filtered = filtered || !condition.isConstant()
		pieces = append(pieces, chosen(condition, func() *term {
			parts := []*term{s.reduce(e.ValExpr, inner)}
			if e.KeyExpr != nil {
				parts = slices.Insert(parts, 0, s.reduce(e.KeyExpr, inner))
			}
			kept = append(kept, parts...)
			return collect(parts, at)
		}, func() *term { return collect(nil, at) }))
	}
	if filtered {
		return called(join, pieces...)
	}
	return collect(kept, at)
}
