package lint

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// inputField is a field of one of the input's structs, under its name in JSON.
type inputField struct {
	name     string
	key      *ast.Term
	goType   reflect.Type
	index    []int
	optional bool
}

// isPresent reports whether the field is in the JSON if it has this value.
func (f inputField) isPresent(value reflect.Value) bool { return !f.optional || !value.IsZero() }

var fieldsByType sync.Map

func fieldsOf(structure reflect.Type) (fields []inputField) {
	if known, found := fieldsByType.Load(structure); found {
		return known.([]inputField)
	}
	for _, f := range reflect.VisibleFields(structure) {
		if name, option, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			fields = append(fields, inputField{name, ast.StringTerm(name), f.Type, f.Index, option == "omitzero"})
		}
	}
	fieldsByType.Store(structure, fields)
	return fields
}

// terms gives the values that OPA would read from an input's JSON, at a fraction of the cost.
// It converts a field only when some rule reads it.
type terms struct {
	facts  reflect.Value
	fields map[string]*ast.Term
	// places are each converted once, since hundreds of system calls may share one.
	places map[*place]*ast.Term
}

func termsOf(facts *input) *terms {
	return &terms{reflect.ValueOf(facts).Elem(), map[string]*ast.Term{}, map[*place]*ast.Term{}}
}

// input returns an object with the named fields, or with all if names is nil.
func (t *terms) input(names []string) *ast.Term {
	var items [][2]*ast.Term
	for _, f := range fieldsOf(t.facts.Type()) {
		if value := t.facts.FieldByIndex(f.index); (names == nil || slices.Contains(names, f.name)) && f.isPresent(value) {
			if t.fields[f.name] == nil {
				t.fields[f.name] = t.convert(value)
			}
			items = append(items, ast.Item(f.key, t.fields[f.name]))
		}
	}
	return ast.ObjectTerm(items...)
}

func (t *terms) convert(value reflect.Value) *ast.Term {
	switch value.Kind() {
	case reflect.Pointer:
		at, isPlace := reflect.TypeAssert[*place](value)
		if !isPlace {
			return t.convert(value.Elem())
		} else if t.places[at] == nil {
			t.places[at] = t.convert(value.Elem())
		}
		return t.places[at]
	case reflect.String:
		return ast.StringTerm(value.String())
	case reflect.Bool:
		return ast.InternedTerm(value.Bool())
	case reflect.Int, reflect.Int64:
		return ast.InternedTerm(value.Int())
	case reflect.Slice:
		items := make([]*ast.Term, value.Len())
		for i := range items {
			items[i] = t.convert(value.Index(i))
		}
		return ast.ArrayTerm(items...)
	case reflect.Map:
		items := make([][2]*ast.Term, 0, value.Len())
		for key, item := range value.Seq2() {
			items = append(items, ast.Item(t.convert(key), t.convert(item)))
		}
		return ast.ObjectTerm(items...)
	}
	fields := fieldsOf(value.Type())
	items := make([][2]*ast.Term, 0, len(fields))
	for _, f := range fields {
		if item := value.FieldByIndex(f.index); f.isPresent(item) {
			items = append(items, ast.Item(f.key, t.convert(item)))
		}
	}
	return ast.ObjectTerm(items...)
}

// inputTypes makes it an error to misspell a field of the input, or mistake its type. Such a rule would never fire.
// [InputSchema] does not serve, as OPA drops what stands beside a $ref.
var inputTypes = sync.OnceValue(func() *ast.SchemaSet {
	set := ast.NewSchemaSet()
	set.Put(ast.SchemaRootRef, schemaOf(reflect.TypeFor[input]()))
	return set
})

func schemaOf(t reflect.Type) map[string]any {
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.String:
		return map[string]any{"type": "string"}
	case reflect.Bool:
		return map[string]any{"type": "boolean"}
	case reflect.Int, reflect.Int64:
		return map[string]any{"type": "number"}
	case reflect.Slice:
		return map[string]any{"type": "array", "items": schemaOf(t.Elem())}
	case reflect.Map:
		return map[string]any{"type": "object"}
	}
	properties := map[string]any{}
	for _, f := range fieldsOf(t) {
		properties[f.name] = schemaOf(f.goType)
	}
	return map[string]any{"type": "object", "properties": properties}
}
