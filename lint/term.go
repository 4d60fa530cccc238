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
	reflect.StructField
	key      *ast.Term
	optional bool
}

var fieldsByType sync.Map

func fieldsOf(structure reflect.Type) (fields []inputField) {
	if known, found := fieldsByType.Load(structure); found {
		return known.([]inputField)
	}
	for _, f := range reflect.VisibleFields(structure) {
		if name, option, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			fields = append(fields, inputField{f, ast.StringTerm(name), option == "omitzero"})
		}
	}
	fieldsByType.Store(structure, fields)
	return fields
}

// toTerm gives the value that OPA would read from the input's JSON, at a fraction of the cost.
func toTerm(facts *input) *ast.Term { return convert(reflect.ValueOf(facts)) }

func convert(value reflect.Value) *ast.Term {
	switch value.Kind() {
	case reflect.Pointer:
		return convert(value.Elem())
	case reflect.String:
		return ast.StringTerm(value.String())
	case reflect.Bool:
		return ast.InternedTerm(value.Bool())
	case reflect.Int, reflect.Int64:
		return ast.InternedTerm(value.Int())
	case reflect.Slice:
		items := make([]*ast.Term, value.Len())
		for i := range items {
			items[i] = convert(value.Index(i))
		}
		return ast.ArrayTerm(items...)
	case reflect.Map:
		items := make([][2]*ast.Term, 0, value.Len())
		for key, item := range value.Seq2() {
			items = append(items, ast.Item(convert(key), convert(item)))
		}
		return ast.ObjectTerm(items...)
	}
	fields := fieldsOf(value.Type())
	items := make([][2]*ast.Term, 0, len(fields))
	for _, f := range fields {
		if item := value.FieldByIndex(f.Index); !f.optional || !item.IsZero() {
			items = append(items, ast.Item(f.key, convert(item)))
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
		properties[string(f.key.Value.(ast.String))] = schemaOf(f.Type)
	}
	return map[string]any{"type": "object", "properties": properties}
}

// inputHas reports whether a dotted path, as [leadsSomewhere] follows it, can be in an input.
func inputHas(path string) bool { return typeHas(reflect.TypeFor[input](), path) }

func typeHas(t reflect.Type, path string) bool {
	name, rest, _ := strings.Cut(path, ".")
	switch {
	case path == "":
		return true
	case t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice:
		return typeHas(t.Elem(), path)
	case t.Kind() == reflect.Map:
		return typeHas(t.Elem(), rest)
	}
	return t.Kind() == reflect.Struct && slices.ContainsFunc(fieldsOf(t), func(f inputField) bool {
		return (name == "*" || f.key.Value == ast.String(name)) && typeHas(f.Type, rest)
	})
}
