package lang

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/internal/policyfile"
)

// term is what partial evaluation leaves of an expression: a constant, or a tree over the inputs of a launch.
type term struct {
	kind termKind
	// text is canonical: it has no comments, layout, or names of locals. Equal texts have equal values in every launch.
	text string
	args []*term
	// value is a constant's, name a function's or the head of a loop, and input an input's.
	value cty.Value
	name  string
	input Input
	// isText is true of what is always a string, and isSet of an input that equals none of its [Case.Except].
	isText, isSet bool
	// branchesNeverNull is kept, as conditionals can share their branches.
	branchesNeverNull bool
	traits            termTraits
}

type termKind uint8

const (
	otherTerm termKind = iota
	constantTerm
	inputTerm
	tupleTerm
	// The args of an objectTerm are keys and values in turn.
	objectTerm
	templateTerm
	callTerm
	conditionalTerm
	// The args of a loopTerm are its collection, its condition and its element.
	loopTerm
	conversionTerm
)

// termTraits pass from a term to all that contain it.
type termTraits uint8

const (
	varies termTraits = 1 << iota
	readsHost
	// fails marks an error in every launch that the assumptions cover.
	fails
	// unjudged marks a required variable under [Assumptions.FixedVars].
	unjudged
)

func (t *term) isConstant() bool { return t.kind == constantTerm }

func (t *term) isCall(names ...string) bool {
	return t.kind == callTerm && slices.Contains(names, t.name)
}

// literal returns the string that t is, if it is one.
func (t *term) literal() (string, bool) {
	if t.isConstant() && isString(t.value) {
		return t.value.AsString(), true
	}
	return "", false
}

func (t *term) neverNull() bool {
	return t.isText || t.kind == tupleTerm || t.kind == objectTerm || t.kind == loopTerm || t.kind == inputTerm && t.isSet ||
		t.isConstant() && !t.value.IsNull() || t.branchesNeverNull ||
		t.isCall("concat", "compact", "flatten", "formatlist", "split", "installed", "merge")
}

// parts returns the elements of a tuple, or the keys and values of an object in turn, if t is one of that kind.
func (t *term) parts(kind termKind) (parts []*term, is bool) {
	if !t.isConstant() {
		return t.args, t.kind == kind
	}
	isObject := t.value.Type().IsObjectType()
	if t.value.IsNull() || !t.value.CanIterateElements() || isObject != (kind == objectTerm) {
		return nil, false
	}
	for key, element := range t.value.Elements() {
		if isObject {
			parts = append(parts, constant(key))
		}
		parts = append(parts, constant(element))
	}
	return parts, true
}

func constant(v cty.Value) *term {
	if !v.IsWhollyKnown() {
		return &term{text: "error", traits: fails}
	}
	return &term{kind: constantTerm, value: v, isText: isString(v)}
}

// String returns the canonical text. A constant's is made only when it is needed.
func (t *term) String() string {
	if t.text == "" {
		t.text = abridged(spellValue(t.value))
	}
	return t.text
}

func compound(kind termKind, text string, args ...*term) *term {
	t := &term{kind: kind, text: abridged(text), args: args}
	for _, arg := range args {
		t.traits |= arg.traits
	}
	return t
}

func called(name string, args ...*term) *term {
	t := compound(callTerm, name+"("+joinTerms(args)+")", args...)
	t.name = name
	return t
}

func tupleOf(elements ...*term) *term {
	return compound(tupleTerm, "["+joinTerms(elements)+"]", elements...)
}

func objectOf(pairs ...*term) *term {
	var items []string
	literalKeys := map[string]bool{}
	for pair := range slices.Chunk(pairs, 2) {
		if items = append(items, fmt.Sprintf("%s = %s", pair[0], pair[1])); pair[0].isConstant() {
			literalKeys[pair[0].String()] = true
		}
	}
	// Order matters only where two keys may be the same.
	if len(literalKeys) == len(items) {
		slices.Sort(items)
	}
	return compound(objectTerm, "{ "+strings.Join(items, ", ")+" }", pairs...)
}

func conditional(condition, then, otherwise *term) *term {
	t := compound(conditionalTerm, fmt.Sprintf("(%s ? %s : %s)", condition, then, otherwise), condition, then, otherwise)
	t.traits, t.isText = t.traits&^fails|condition.traits, then.isText && otherwise.isText
	t.branchesNeverNull = then.neverNull() && otherwise.neverNull()
	return t
}

func loopOf(head string, collection, condition, element *term) *term {
	filter := ""
	if !condition.isConstant() || !condition.value.RawEquals(cty.True) {
		filter = " if " + condition.String()
	}
	t := compound(loopTerm, fmt.Sprintf("[for %s in %s : %s%s]", head, collection, element, filter), collection, condition, element)
	t.traits, t.name = t.traits&^fails|collection.traits, head
	return t
}

// templateOf joins text. It inlines templates and joins neighbouring literals, so that locals leave no trace.
func (s *scope) templateOf(parts []*term) *term {
	var joined []*term
	for _, part := range parts {
		inner := []*term{part}
		if part.kind == templateTerm {
			inner = part.args
		}
		for _, next := range inner {
			text, isLiteral := next.literal()
			s.spend(s.src.Span(0, 0), 1+(len(text)+len(next.text))/bytesPerStep)
			if last := len(joined) - 1; isLiteral && last >= 0 && joined[last].isConstant() && joined[last].isText {
				text = joined[last].value.AsString() + text
				s.spend(s.src.Span(0, 0), len(text)/bytesPerStep)
				joined[last] = constant(cty.StringVal(text))
			} else if !isLiteral || text != "" {
				joined = append(joined, next)
			}
		}
	}
	if len(joined) == 0 {
		return constant(cty.StringVal(""))
	} else if len(joined) == 1 && joined[0].isText {
		return joined[0]
	}
	var text strings.Builder
	for _, part := range joined {
		if literal, is := part.literal(); is {
			quoted := policyfile.Quote(literal)
			text.WriteString(quoted[1 : len(quoted)-1])
		} else {
			fmt.Fprintf(&text, "${%s}", part)
		}
	}
	t := compound(templateTerm, `"`+text.String()+`"`, joined...)
	t.isText = true
	return t
}

func joinTerms(terms []*term) string {
	texts := make([]string, len(terms))
	for i, t := range terms {
		texts[i] = t.String()
	}
	return strings.Join(texts, ", ")
}

func spellValue(v cty.Value) string {
	if pairs, is := constant(v).parts(objectTerm); is {
		return objectOf(pairs...).text
	} else if elements, is := constant(v).parts(tupleTerm); is {
		return tupleOf(elements...).text
	}
	switch {
	case v.IsNull():
		return "null"
	case v.Type() == cty.Bool:
		return strconv.FormatBool(v.True())
	case v.Type() == cty.Number:
		return numberText(v).AsString()
	}
	if rest, marked := strings.CutPrefix(v.AsString(), optionalMark); marked {
		return "optional(" + spellValue(cty.StringVal(rest)) + ")"
	} else if rest, marked := strings.CutPrefix(v.AsString(), ensureMark); marked {
		return "ensure_dir(" + spellValue(cty.StringVal(rest)) + ")"
	} else if _, rest, marked := cutSeed(v.AsString()); marked {
		return spellValue(cty.StringVal(rest))
	}
	return policyfile.Quote(v.AsString())
}

// abridged ends a long text in a digest of the whole. Inlined locals could otherwise double it at each step.
func abridged(text string) string {
	const longest = 600
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest/2], "") + "...#" + digest(text)
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:16])
}
