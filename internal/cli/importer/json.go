package importer

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// setting is a value in a JSON file. Asking for a type that it does not have records an error.
type setting struct {
	d    *draft
	name string
	expr hcl.Expression
	at   diag.Range
}

// readers has what to do with each key of an object.
type readers map[string]func(setting)

func (d *draft) parseJSON() (root setting, ok bool) {
	expr, problems := policyfile.ParseJSON(d.file)
	if d.problems.Add(problems...); expr == nil {
		return root, false
	}
	return setting{d, "the file", expr, policyfile.Range(d.file, expr.StartRange())}, true
}

// members returns those of an object, in order.
func (s setting) members() (all []setting) {
	pairs, problems := hcl.ExprMap(s.expr)
	if problems.HasErrors() {
		s.d.fail(s.at, "%s must be an object", s.name)
	}
	seen := map[string]bool{}
	for _, pair := range pairs {
		key, _ := pair.Key.Value(nil)
		member := setting{s.d, key.AsString(), pair.Value, policyfile.Range(s.d.file, pair.Key.Range())}
		if seen[member.name] {
			s.d.fail(member.at, "the key %q is set twice", member.name)
		}
		seen[member.name], all = true, append(all, member)
	}
	return all
}

// read gives each member to its reader. A key that has none could be a restriction, and is an error.
func (s setting) read(known readers) {
	for _, member := range s.members() {
		if read, found := known[member.name]; found {
			read(member)
		} else {
			s.d.problems.Add(diag.Errorf(member.at, "unknown key %q", member.name).Suggesting(member.name, slices.Sorted(maps.Keys(known))))
		}
	}
}

func (s setting) items() (all []setting) {
	items, problems := hcl.ExprList(s.expr)
	if problems.HasErrors() {
		s.d.fail(s.at, "%s must be a list", s.name)
	}
	for _, item := range items {
		all = append(all, setting{s.d, "an entry of " + s.name, item, policyfile.Range(s.d.file, item.Range())})
	}
	return all
}

func (s setting) scalar(fallback cty.Value) cty.Value {
	value, _ := s.expr.Value(nil)
	if value.Type() != fallback.Type() {
		s.d.fail(s.at, "%s must be a %s", s.name, fallback.Type().FriendlyName())
		return fallback
	}
	return value
}

func (s setting) isObject() bool {
	_, problems := hcl.ExprMap(s.expr)
	return !problems.HasErrors()
}

func (s setting) isOn() bool { return s.scalar(cty.False).True() }

func (s setting) text() diag.Name {
	return diag.Name{Text: s.scalar(cty.StringVal("")).AsString(), At: s.at}
}

func (s setting) texts() (all []diag.Name) {
	for _, item := range s.items() {
		all = append(all, item.text())
	}
	return all
}

// isEmpty reports whether the value is false, null, or a list or object with nothing in it.
func (s setting) isEmpty() bool {
	value, _ := s.expr.Value(nil)
	return value.IsNull() || value.RawEquals(cty.False) || value.IsKnown() && value.CanIterateElements() && value.LengthInt() == 0
}

// noEffect reads a key that has no bearing on what the command can do.
func noEffect(setting) {}

// leftOut reads a permission that a policy cannot give.
func leftOut(why string) func(setting) {
	return func(s setting) {
		if !s.isEmpty() {
			s.d.differs(s.at, "%s is left out: %s", s.name, why)
		}
	}
}

// lost reads a restriction that a policy cannot express.
func lost(why string) func(setting) {
	return func(s setting) {
		if !s.isEmpty() {
			s.d.loses(s.at, "%s is left out: %s", s.name, why)
		}
	}
}
