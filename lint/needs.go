package lint

import (
	"reflect"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/paths"
)

// need reports whether a part of the input has what a rule needs.
type need func(reflect.Value) bool

// parseNeed returns the test for one of [Rule.Needs], or nil if no input could pass it.
func parseNeed(text string) need {
	path, patterns, _ := strings.Cut(text, "=")
	return needIn(reflect.TypeFor[input](), path, patterns)
}

func needIn(t reflect.Type, path, patterns string) need {
	name, rest, _ := strings.Cut(path, ".")
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return through(needIn(t.Elem(), path, patterns), func(v reflect.Value, met need) bool { return met(v.Elem()) })
	case kind == reflect.Slice:
		return through(needIn(t.Elem(), path, patterns), inAnyItem)
	case path == "":
		return needAtEnd(kind, patterns)
	case kind == reflect.Map && name == "*":
		return through(needIn(t.Elem(), rest, patterns), inAnyValue)
	case kind == reflect.Map:
		key := reflect.ValueOf(name)
		return through(needIn(t.Elem(), rest, patterns), func(v reflect.Value, met need) bool {
			item := v.MapIndex(key)
			return item.IsValid() && met(item)
		})
	case kind != reflect.Struct:
		return nil
	case strings.Contains(name, "&"):
		first, second, _ := strings.Cut(path, "&")
		return both(needIn(t, first, ""), needIn(t, second, patterns))
	}
	var options []need
	for _, f := range fieldsOf(t) {
		if absent, negated := strings.CutPrefix(path, "!"); negated && absent == f.name && f.optional {
			return func(v reflect.Value) bool { return !f.isPresent(v.FieldByIndex(f.index)) }
		} else if name == "*" || name == f.name {
			options = append(options, through(needIn(f.goType, rest, patterns), func(v reflect.Value, met need) bool {
				item := v.FieldByIndex(f.index)
				return f.isPresent(item) && met(item)
			}))
		}
	}
	return anyOf(options)
}

func needAtEnd(kind reflect.Kind, patterns string) need {
	switch {
	case patterns != "" && kind == reflect.String:
		patterns, negated := strings.CutPrefix(patterns, "!")
		choices := strings.Split(patterns, "|")
		return func(v reflect.Value) bool {
			return negated != slices.ContainsFunc(choices, func(pattern string) bool { return paths.MatchName(pattern, v.String()) })
		}
	case patterns != "":
		return nil
	case kind == reflect.Bool:
		return reflect.Value.Bool
	}
	return func(reflect.Value) bool { return true }
}

// through returns the need of a value whose parts are reached by step, or nil if inner is.
func through(inner need, step func(v reflect.Value, inner need) bool) need {
	if inner == nil {
		return nil
	}
	return func(v reflect.Value) bool { return step(v, inner) }
}

func inAnyItem(list reflect.Value, met need) bool {
	for i := range list.Len() {
		if met(list.Index(i)) {
			return true
		}
	}
	return false
}

func inAnyValue(object reflect.Value, met need) bool {
	for items := object.MapRange(); items.Next(); {
		if met(items.Value()) {
			return true
		}
	}
	return false
}

func both(first, second need) need {
	if first == nil || second == nil {
		return nil
	}
	return func(v reflect.Value) bool { return first(v) && second(v) }
}

// anyOf leaves out the options that are nil, and is nil if all are.
func anyOf(options []need) need {
	switch options = slices.DeleteFunc(options, func(n need) bool { return n == nil }); len(options) {
	case 0:
		return nil
	case 1:
		return options[0]
	}
	return func(v reflect.Value) bool {
		return slices.ContainsFunc(options, func(met need) bool { return met(v) })
	}
}
