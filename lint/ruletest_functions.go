package lint

import (
	"context"
	"errors"
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/types"

	"github.com/cordonc/cordonc/diag"
)

// TestPolicy is the name of the policy among the files of a test.
const TestPolicy = "policy.hcl"

// TestLoader loads [TestPolicy] on a machine that has only these files, which are given as texts by name.
type TestLoader func(files map[string]string) (Subject, error)

const inputFunction, findingsFunction = "cordonc.input", "cordonc.findings"

// testFunctions declares the functions that tests can call and rules cannot.
func testFunctions() map[string]*ast.Builtin {
	files := types.NewAny(types.S, types.NewObject(nil, types.NewDynamicProperty(types.S, types.S)))
	return map[string]*ast.Builtin{
		inputFunction:    {Name: inputFunction, Decl: types.NewFunction(types.Args(files), types.A)},
		findingsFunction: {Name: findingsFunction, Decl: types.NewFunction(types.Args(types.S, files), types.A)},
	}
}

// testCalls answers one test's calls of [testFunctions].
type testCalls struct {
	linter *Linter
	load   TestLoader
	// last tells the reader of a failure what the latest findings were.
	last string
}

func (c *testCalls) functions() map[string]*topdown.Builtin {
	declared, defined := testFunctions(), map[string]*topdown.Builtin{}
	for name, call := range map[string]func(context.Context, []*ast.Term) (*ast.Term, error){inputFunction: c.input, findingsFunction: c.findings} {
		defined[name] = &topdown.Builtin{Decl: declared[name], Func: func(b topdown.BuiltinContext, args []*ast.Term, next func(*ast.Term) error) error {
			result, err := call(b.Context, args)
			if err != nil {
				return topdown.Halt{Err: &topdown.Error{Code: topdown.BuiltinErr, Message: err.Error(), Location: b.Location}}
			}
			return next(result)
		}}
	}
	return defined
}

func (c *testCalls) subject(given *ast.Term) (Subject, error) {
	files := map[string]string{}
	if text, isText := given.Value.(ast.String); isText {
		files[TestPolicy] = string(text)
	} else if object, isObject := given.Value.(ast.Object); isObject {
		object.Foreach(func(name, text *ast.Term) { files[textOf(name)] = textOf(text) })
	}
	if _, found := files[TestPolicy]; !found {
		return Subject{}, fmt.Errorf("give the text of a policy, or an object of texts by file name, with %q among them", TestPolicy)
	}
	subject, err := c.load(files)
	if problems, refused := errors.AsType[diag.List](err); refused && len(problems) > 0 {
		// A message has one line, and so no room for an excerpt.
		return subject, fmt.Errorf("the policy does not load: %s: %s: %s", problems[0].At, problems[0].Level, problems[0].Message)
	} else if err != nil {
		return subject, fmt.Errorf("the policy does not load: %w", err)
	}
	return subject, nil
}

// input is cordonc.input(policy).
func (c *testCalls) input(_ context.Context, args []*ast.Term) (*ast.Term, error) {
	subject, err := c.subject(args[0])
	if err != nil {
		return nil, err
	}
	facts, _ := c.linter.gather(subject.Resolved, subject)
	return termsOf(facts).input(nil), nil
}

// findings is cordonc.findings(rule, policy).
func (c *testCalls) findings(ctx context.Context, args []*ast.Term) (*ast.Term, error) {
	rule := textOf(args[0])
	if c.linter.rules[rule] == nil {
		return nil, fmt.Errorf("there is no rule named %q", rule)
	}
	subject, err := c.subject(args[1])
	if err != nil {
		return nil, err
	}
	findings, err := c.linter.Check(ctx, subject)
	if err != nil {
		return nil, err
	}
	var lines []*ast.Term
	for _, d := range findings {
		if d.Code == rule {
			lines = append(lines, ast.StringTerm(fmt.Sprintf("%s: %s: %s", d.At, d.Level, d.Message)))
		}
	}
	result := ast.ArrayTerm(lines...)
	c.last = fmt.Sprintf("the last call of %s gave %s", findingsFunction, result)
	return result, nil
}
