package lint

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/cordonc/cordonc/internal/policyfile"
)

// TestRego runs the rules' own tests, as "opa test lint/rules" would.
func TestRego(t *testing.T) {
	names, _ := filepath.Glob("rules/*.rego")
	modules := map[string]*ast.Module{}
	for _, name := range names {
		file, err := policyfile.ReadDecoded(name, os.ReadFile)
		if err != nil {
			t.Fatal(err)
		}
		if modules[filepath.ToSlash(name)], err = ast.ParseModule(name, string(file.Text)); err != nil {
			t.Fatal(err)
		}
	}
	compiler := ast.NewCompiler().WithStrict(true)
	if compiler.Compile(modules); compiler.Failed() {
		t.Fatal(compiler.Errors)
	}
	for _, rule := range builtinRules() {
		t.Run(rule.Name, func(t *testing.T) {
			file, _ := rule.source()
			tests := modules[strings.TrimSuffix(file.Name, ".rego")+"_test.rego"]
			if tests == nil || len(tests.Rules) < 2 {
				t.Fatal("a rule needs a test that fires and one that stays quiet")
			}
			for _, test := range tests.Rules {
				passes := ast.Equality.Expr(ast.NewTerm(tests.Package.Path.Extend(test.Head.Ref())), ast.BooleanTerm(true))
				results, err := topdown.NewQuery(ast.NewBody(passes)).WithCompiler(compiler).WithStrictBuiltinErrors(true).Run(t.Context())
				if err != nil || len(results) == 0 {
					t.Errorf("%s: %s failed (error: %v)", test.Location, test.Head.Ref(), err)
				}
			}
		})
	}
}
