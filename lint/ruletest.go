package lint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// TestResult is the outcome of one test in a *_test.rego file.
type TestResult struct {
	// Name is the test's package and name, at its head.
	Name diag.Name
	// Failure is nil if the test passed.
	Failure *diag.Diagnostic
}

// RunTests runs the tests in the directories of rules. A [SetupError] means that they do not compile.
func RunTests(ctx context.Context, options Options, load TestLoader) (results []TestResult, err error) {
	files, err := options.readRules(func(name string) bool { return strings.HasSuffix(name, ".rego") })
	if err != nil {
		return nil, err
	}
	var names []string
	var rules []*diag.File
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, "_test.rego") {
			names = append(names, name)
		} else {
			rules = append(rules, files[name])
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	// A test is of the rule itself, whatever level the settings give it.
	linter, err := New(Options{SharedRules: rules, ForeignDirs: options.ForeignDirs})
	if err != nil {
		return nil, err
	}
	allowed := *capabilities()
	allowed.Builtins = slices.AppendSeq(slices.Clone(allowed.Builtins), maps.Values(testFunctions()))
	tests := &program{compiler: ast.NewCompiler().WithCapabilities(&allowed), files: files}
	var modules map[string]*ast.Module
	err = withinBudget(ctx, creditedLines(files), new(time.Duration), func() (err error) {
		modules, err = tests.compile()
		return err
	})
	if setup, placed := errors.AsType[*SetupError](err); placed {
		return nil, &SetupError{policyfile.Withhold(setup.Problems, options.withheldHint)}
	} else if err != nil {
		return nil, fmt.Errorf("cannot compile the tests of the rules: %w", err)
	}

	first := map[string]diag.Range{}
	for _, name := range names {
		for _, test := range modules[name].Rules {
			if !strings.HasPrefix(test.Head.Ref()[0].String(), "test_") || len(test.Head.Args) > 0 {
				continue
			}
			path := modules[name].Package.Path.Extend(test.Head.Ref().GroundPrefix())
			result := TestResult{Name: diag.Name{Text: strings.TrimPrefix(path.String(), "data."), At: tests.place(test.Head.Location)}}
			if earlier, repeated := first[result.Name.Text]; repeated {
				// Rego would let either of the two pass for both.
				result.Failure = new(diag.Errorf(result.Name.At, "another test has this name").WithRelated(earlier, "the other is here"))
			} else {
				first[result.Name.Text] = result.Name.At
				result.Failure = tests.runTest(ctx, path, test, &testCalls{linter: linter, load: load})
			}
			if ctx.Err() != nil {
				return nil, ctx.Err()
			} else if failure := result.Failure; failure != nil {
				failure.Code, failure.Message = "rule-test", result.Name.Text+": "+failure.Message
			}
			results = append(results, result)
		}
	}
	return results, nil
}

// runTest returns nil if the test is true.
func (p *program) runTest(ctx context.Context, path ast.Ref, test *ast.Rule, calls *testCalls) *diag.Diagnostic {
	failed := &failureTracer{test: test.Location, furthest: test.Head.Location}
	query := p.query(path).WithBuiltins(calls.functions()).WithQueryTracer(failed).WithIndexing(false)
	value, err := limitedValueOf(ctx, query, 0, new(time.Duration))
	head := p.place(test.Head.Location)
	if fault, placed := errors.AsType[*topdown.Error](err); placed {
		return new(diag.Errorf(cmp.Or(p.place(fault.Location), head), "%s", fault.Message))
	} else if err != nil {
		return new(diag.Errorf(head, "%v", err))
	} else if value == nil {
		failure := diag.Errorf(cmp.Or(p.place(failed.furthest), head), "this is not true")
		failure.Detail = calls.last
		return &failure
	} else if value.Value != ast.Boolean(true) {
		return new(diag.Errorf(head, "its value is not true").WithHint(`write "test_NAME if { ... }", and use every for several cases`))
	}
	return nil
}

// failureTracer finds the last expression in a test's text that failed.
type failureTracer struct{ test, furthest *ast.Location }

func (*failureTracer) Enabled() bool { return true }

func (*failureTracer) Config() topdown.TraceConfig { return topdown.TraceConfig{} }

func (t *failureTracer) TraceEvent(event topdown.Event) {
	at := event.Location
	if event.Op == topdown.FailOp && at != nil && at.File == t.test.File && at.Offset > t.furthest.Offset && at.Offset < t.test.Offset+len(t.test.Text) {
		t.furthest = at
	}
}
