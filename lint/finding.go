package lint

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/cordonc/cordonc/diag"
)

// place is a range as rules see it. They hand it back unchanged.
type place struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	// ID tells apart places that look alike, such as two uses of one flag.
	ID int `json:"id"`
}

// places remembers the range behind each place of one input.
type places struct {
	ranges []diag.Range
	known  map[diag.Range]*place
}

func newPlaces(expected int) *places {
	return &places{make([]diag.Range, 0, expected), make(map[diag.Range]*place, expected)}
}

func (p *places) of(at diag.Range) *place {
	found := p.known[at]
	if found == nil {
		found = &place{File: at.Filename(), Line: at.Start.Line, Column: at.Start.Column, ID: len(p.ranges)}
		p.known[at], p.ranges = found, append(p.ranges, at)
	}
	return found
}

// rangeOf returns the range behind the "at" of an object, or fallback if it has none.
func (p *places) rangeOf(object *ast.Term, fallback diag.Range) (diag.Range, error) {
	at := field(object, "at")
	if at == nil {
		return fallback, nil
	}
	if id := field(at, "id"); id != nil {
		number, _ := id.Value.(ast.Number)
		if index, whole := number.Int(); whole && index >= 0 && index < len(p.ranges) {
			return cmp.Or(p.ranges[index], fallback), nil
		}
	}
	return fallback, errors.New(`an "at" that is not the "at" of an entry of the input`)
}

// field returns nil if the term is not an object or lacks the field.
func field(term *ast.Term, name string) *ast.Term {
	if object, is := term.Value.(ast.Object); is {
		return object.Get(ast.InternedTerm(name))
	}
	return nil
}

func textField(term *ast.Term, name string) string {
	if value := field(term, name); value != nil {
		return textOf(value)
	}
	return ""
}

func flagField(term *ast.Term, name string) bool {
	value := field(term, name)
	return value != nil && value.Value == ast.Boolean(true)
}

// finding reads one member of a rule's set. It has no level yet.
func (r *Rule) finding(result *ast.Term, places *places, wholePolicy diag.Range) (d diag.Diagnostic, err error) {
	d = diag.Diagnostic{
		Code: r.Name, Message: cmp.Or(textOf(result), textField(result, "msg")),
		Detail: cmp.Or(textField(result, "why"), r.Why), Hint: cmp.Or(textField(result, "hint"), r.Hint),
		Removable: flagField(result, "remove"),
	}
	if d.Message == "" {
		return d, fmt.Errorf(`a value of type %s, where a message or an object with "msg" belongs`, ast.ValueName(result.Value))
	}
	if d.At, err = places.rangeOf(result, wholePolicy); err != nil {
		return d, err
	}
	if related := field(result, "related"); related != nil {
		list, isList := related.Value.(*ast.Array)
		if !isList {
			return d, errors.New(`a "related" that is not a list`)
		}
		for i := range list.Len() {
			at, err := places.rangeOf(list.Elem(i), diag.Range{})
			if err != nil {
				return d, err
			}
			if at.File != nil {
				d = d.WithRelated(at, textField(list.Elem(i), "msg"))
			}
		}
	}
	return d, nil
}
