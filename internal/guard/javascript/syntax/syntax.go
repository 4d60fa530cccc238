// Package syntax parses JavaScript, and finds what can be told of it before it runs.
//
// Nothing here is what keeps a script in: a module or global that is not allowed
// does not exist at run time. These checks refuse early, with a line.
package syntax

import (
	"errors"
	"reflect"
	"strings"

	"github.com/dop251/goja/ast"
	"github.com/dop251/goja/file"
	"github.com/dop251/goja/parser"
)

// Problem is what is wrong at a place. Line and Column may be zero.
type Problem struct {
	File          string
	Line, Column  int
	Message, Hint string
}

func (p *Problem) Error() string { return p.Message }

// Source is a parsed file.
type Source struct {
	Program *ast.Program
	name    string
	// indent is the length of what was put before the first line.
	indent int
}

// ModuleHeader starts the function that a required file becomes.
const ModuleHeader = "(function (exports, require, module) {"

// ParseScript reads a file that runs in the global scope.
func ParseScript(name, text string) (*Source, *Problem) { return parse(name, "", text, "") }

// ParseModule reads a file as the body of a function, which the program evaluates to.
func ParseModule(name, text string) (*Source, *Problem) {
	s, problem := parse(name, ModuleHeader, text, "\n})")
	if problem != nil {
		return nil, problem
	}
	if only, ok := s.Program.Body[0].(*ast.ExpressionStatement); ok && len(s.Program.Body) == 1 {
		if _, ok := only.Expression.(*ast.FunctionLiteral); ok {
			return s, nil
		}
	}
	return nil, &Problem{File: name, Message: "SyntaxError: the braces do not match"}
}

func parse(name, header, text, footer string) (*Source, *Problem) {
	if rest, found := strings.CutPrefix(text, "#!"); found {
		text = "//" + rest
	}
	s := &Source{name: name, indent: len(header)}
	// With source maps on, the parser reads any file that a comment names.
	program, err := parser.ParseFile(nil, name, header+text+footer, 0, parser.WithDisableSourceMaps)
	if list, ok := errors.AsType[parser.ErrorList](err); ok && len(list) > 0 {
		return nil, s.problemAt(list[0].File.Position(list[0].Offset), "SyntaxError: "+list[0].Message)
	} else if err != nil {
		return nil, &Problem{File: name, Message: "SyntaxError: " + err.Error()}
	}
	s.Program = program
	return s, nil
}

func (s *Source) problemAt(at file.Position, message string) *Problem {
	if at.Line == 1 {
		at.Column = max(at.Column-s.indent, 1)
	}
	return &Problem{File: s.name, Line: at.Line, Column: at.Column, Message: message}
}

// ProblemAt returns a problem at a node of the source.
func (s *Source) ProblemAt(node ast.Node, message string) *Problem {
	return s.problemAt(s.Program.File.Position(int(node.Idx0())-s.Program.File.Base()), message)
}

// walk visits each node, parents first. The library has no walker, and reflection misses no kind of node.
func walk(value reflect.Value, visit func(ast.Node)) {
	switch value.Kind() {
	case reflect.Interface:
		walk(value.Elem(), visit)
	case reflect.Pointer:
		if value.IsNil() || value.Type() == reflect.TypeFor[*file.File]() {
			return
		}
		if node, ok := reflect.TypeAssert[ast.Node](value); ok {
			visit(node)
		}
		walk(value.Elem(), visit)
	case reflect.Slice:
		// A list of declarations repeats what the statements contain.
		for i := 0; i < value.Len() && value.Type() != reflect.TypeFor[[]*ast.VariableDeclaration](); i++ {
			walk(value.Index(i), visit)
		}
	case reflect.Struct:
		for i := range value.NumField() {
			walk(value.Field(i), visit)
		}
	}
}

// Call is a call of a plain name, with or without new.
type Call struct {
	Callee *ast.Identifier
	// Literal is the first argument, if that is a string.
	Literal *ast.StringLiteral
}

// Calls returns the calls of names that the file does not declare.
func (s *Source) Calls() (calls []Call) {
	declared := s.declared()
	add := func(callee ast.Expression, arguments []ast.Expression) {
		if name, ok := callee.(*ast.Identifier); ok && !declared[name.Name.String()] {
			call := Call{Callee: name}
			if len(arguments) > 0 {
				call.Literal, _ = arguments[0].(*ast.StringLiteral)
			}
			calls = append(calls, call)
		}
	}
	s.walk(func(node ast.Node) {
		switch node := node.(type) {
		case *ast.CallExpression:
			add(node.Callee, node.ArgumentList)
		case *ast.NewExpression:
			add(node.Callee, node.ArgumentList)
		}
	})
	return calls
}

// Required returns what the call loads, if it is a require of a string.
func (c Call) Required() (specifier string, ok bool) {
	if c.Callee.Name != "require" || c.Literal == nil {
		return "", false
	}
	return c.Literal.Value.String(), true
}

// walk leaves out the function that wraps a module.
func (s *Source) walk(visit func(ast.Node)) {
	if s.indent == 0 {
		walk(reflect.ValueOf(s.Program.Body), visit)
		return
	}
	walk(reflect.ValueOf(s.Program.Body[0].(*ast.ExpressionStatement).Expression.(*ast.FunctionLiteral).Body), visit)
}

// declared returns the names that the file declares, in any scope.
func (s *Source) declared() map[string]bool {
	names := map[string]bool{}
	declare := func(target any) {
		walk(reflect.ValueOf(target), func(node ast.Node) {
			switch node := node.(type) {
			case *ast.Identifier:
				names[node.Name.String()] = true
			case *ast.PropertyShort:
				names[node.Name.Name.String()] = true
			}
		})
	}
	s.walk(func(node ast.Node) {
		switch node := node.(type) {
		case *ast.Binding:
			declare(node.Target)
		case *ast.ForDeclaration:
			declare(node.Target)
		case *ast.ParameterList:
			declare(node.Rest)
		case *ast.FunctionLiteral:
			declare(node.Name)
		case *ast.ClassLiteral:
			declare(node.Name)
		case *ast.CatchStatement:
			declare(node.Parameter)
		case *ast.LabelledStatement:
			declare(node.Label)
		}
	})
	return names
}
