package lang

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/policy"
)

// value is an evaluated expression, with its place and what messages call it.
type value struct {
	cty.Value
	name string
	at   diag.Range
	// fromEnv is set if the value may hold the results of env().
	fromEnv *envValue
}

// eachEntry starts the name of a value in a list.
const eachEntry = "each entry of "

func (v value) named(name string) value {
	v.name = name
	return v
}

func (v value) with(other cty.Value) value {
	v.Value = other
	return v
}

// element returns a part of v, which has no place but v's.
func (v value) element(part cty.Value) value {
	if v.Value = part; !strings.HasPrefix(v.name, eachEntry) {
		v.name = eachEntry + v.name
	}
	return v
}

// mismatch says that v has the wrong type. It never shows v, which may be a secret.
func (v value) mismatch(wanted cty.Type) diag.Diagnostic {
	found := describe(v.Type())
	if v.IsNull() {
		found = "null"
	}
	problem := diag.Errorf(v.at, "%s must be %s, not %s", v.name, describe(wanted), found)
	switch inList := strings.HasPrefix(v.name, eachEntry); {
	case v.IsNull() && inList:
		return problem.WithHint("compact([...]) takes nulls out of a list")
	case v.IsNull():
	case wanted.IsListType() && v.Type() == cty.String:
		return problem.WithHint(`put it in brackets: ["..."]`)
	case wanted.IsMapType():
		return problem.WithHint(`write { NAME = "value" }`)
	case inList && v.Type().IsTupleType():
		return problem.WithHint("to join lists, write concat([...], [...])")
	case wanted == cty.String && v.Type().IsPrimitiveType():
		return problem.WithHint("put it in quotes")
	}
	return problem
}

func describe(t cty.Type) string {
	switch {
	case t == cty.Bool:
		return "true or false"
	case t.IsListType() || t.IsTupleType():
		return "a list"
	case t.IsMapType() || t.IsObjectType():
		return "a map"
	}
	return "a " + t.FriendlyName()
}

// valueOf evaluates an expression, of HCL or of JSON, whose value goes into the policy.
func (s *scope) valueOf(expr hcl.Expression) value {
	v := s.untracked(expr)
	// A preset's own calls of env() do not count, so only an argument can bring one in.
	if native, ok := expr.(hclsyntax.Expression); ok && (!s.src.preset || len(s.call.arguments) > 0 || s.call.commandLine) {
		return s.track(v, s.envCallsIn(native))
	}
	return v
}

// untracked evaluates an expression whose value is only given a name.
func (s *scope) untracked(expr hcl.Expression) value {
	at := s.src.at(expr.Range())
	if native, ok := expr.(hclsyntax.Expression); ok {
		return value{Value: s.eval(native, nil), at: at}
	}
	return value{Value: s.checked(expr.Value(nil)), at: at}
}

// known reports whether v can be decoded. If not, it stems from an error or from an unset variable.
func (s *scope) known(v value) bool {
	if !v.IsKnown() {
		s.partial = true
		if len(s.problems) == 0 && !s.AllowUnsetVars {
			s.report(diag.Errorf(v.at, "the value of %s cannot be worked out", v.name))
		}
	}
	return v.IsKnown()
}

// given reports whether an attribute's value says anything. Null leaves it unset.
func (s *scope) given(v value) bool { return s.known(v) && !v.IsNull() }

// has reports whether v is of the wanted kind, and makes it an error if not.
func (s *scope) has(v value, wanted cty.Type) bool {
	if !s.known(v) {
		return false
	}
	if v.IsNull() || !v.Type().Equals(wanted) && describe(v.Type()) != describe(wanted) {
		s.report(v.mismatch(wanted))
		return false
	}
	return true
}

func (s *scope) elements(list value) (elements []value, ok bool) {
	if !s.has(list, cty.List(cty.DynamicPseudoType)) {
		return nil, false
	}
	return lists.Map(list.AsValueSlice(), list.element(cty.NilVal).with), true
}

// text decodes a string that is not a path.
func (s *scope) text(v value) (text string, ok bool) {
	if !s.has(v, cty.String) {
		return "", false
	}
	if hasMark(v.AsString()) {
		s.report(diag.Errorf(v.at, "optional() and ensure_dir() apply only to grants"))
		return "", false
	}
	return v.AsString(), true
}

// integer decodes a whole number, or in HCL a string that spells one.
func (s *scope) integer(v value) (n int64, ok bool) {
	if v.Value = s.conform(v, cty.Number); !s.has(v, cty.Number) {
		return 0, false
	}
	n, accuracy := v.AsBigFloat().Int64()
	if accuracy != 0 {
		s.report(diag.Errorf(v.at, "%s must be a whole number that fits in 64 bits", v.name))
	}
	return n, accuracy == 0
}

// coerced converts between strings, numbers and booleans, as HCL does and JSON does not.
func (s *scope) coerced(v value, wanted cty.Type) value {
	if s.src.cordon == nil {
		v.Value = s.conform(v, wanted)
	}
	return v
}

func (s *scope) path(v value) (p policy.Path, ok bool) {
	v.usedAs(asPath)
	if !s.has(v, cty.String) {
		return p, false
	}
	marks, text := cutMarks(v.AsString())
	switch {
	case hasMark(text):
		s.report(diag.Errorf(v.at, "optional() or ensure_dir() is in the middle of a path").
			WithHint(`wrap the whole path: optional("${var.dir}/name")`))
	case text == "":
		s.report(diag.Errorf(v.at, "the path is empty").WithHint(`write "." for the policy's own directory`))
	default:
		return policy.Path{Text: text, Dir: s.dir, Optional: strings.Contains(marks, "?"), Ensure: strings.Contains(marks, "+"), Seed: seedIn(marks), At: v.at}, true
	}
	return p, false
}

// attribute is an attribute that has not been evaluated.
type attribute struct {
	*scope
	name string
	expr hcl.Expression
}

func (a attribute) value() value { return a.valueOf(a.expr).named(a.name) }

// list returns the entries of a list, each at its own place if the list is written out.
func (a attribute) list() []value { return a.listOf(asText) }

func (a attribute) listOf(use valueUse) (entries []value) {
	if written, problems := hcl.ExprList(a.expr); !problems.HasErrors() {
		a.countEntries(a.src.at(a.expr.Range()), len(written))
		name := eachEntry + a.name
		entries = slices.Grow(entries, len(written))
		for _, expr := range written {
			entries = append(entries, a.valueOf(expr).named(name))
		}
	} else if whole := a.value().usedAs(use); a.given(whole) {
		entries, _ = a.elements(whole)
		a.countEntries(whole.at, len(entries))
	}
	return entries
}

// pair is an entry of a map.
type pair struct{ key, value value }

// pairs returns the entries of a map, each at its own place if the map is written out.
func (a attribute) pairs() (entries []pair) {
	keyName, valueName := "each name in "+a.name, "each value in "+a.name
	if written, problems := hcl.ExprMap(a.expr); !problems.HasErrors() {
		for _, item := range written {
			entries = append(entries, pair{a.valueOf(item.Key).named(keyName), a.valueOf(item.Value).named(valueName)})
		}
	} else if whole := a.value(); a.given(whole) && a.has(whole, cty.Map(cty.DynamicPseudoType)) {
		for key, element := range whole.Elements() {
			entries = append(entries, pair{whole.element(key).named(keyName), whole.element(element).named(valueName)})
		}
	}
	a.countEntries(a.src.at(a.expr.Range()), len(entries))
	return entries
}

func (a attribute) paths() (paths []policy.Path) {
	entries := a.listOf(asPath)
	paths = slices.Grow(paths, len(entries))
	for _, entry := range entries {
		if p, ok := a.path(entry); ok {
			paths = append(paths, p)
		}
	}
	return paths
}

func (a attribute) words() (names []diag.Name) {
	for _, entry := range a.list() {
		if text, ok := a.text(entry); ok {
			names = append(names, diag.Name{Text: text, At: entry.at})
		}
	}
	return names
}

func (a attribute) toggle() policy.Switch {
	if v := a.coerced(a.untracked(a.expr).named(a.name), cty.Bool); a.given(v) && a.has(v, cty.Bool) {
		return policy.Switch{Set: true, On: v.True(), At: v.at}
	}
	return policy.Switch{}
}
