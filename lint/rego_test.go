package lint_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/lint"
)

// TestRego runs the built-in rules' tests as "cordonc test" runs a project's.
func TestRego(t *testing.T) {
	linter, err := lint.New(lint.Options{})
	if err != nil {
		t.Fatal(err)
	}
	// The rules stay behind, as they would clash with their built-in copies.
	dir := t.TempDir()
	for _, rule := range linter.Rules() {
		name := "rules/" + strings.ReplaceAll(rule.Name, "-", "_") + "_test.rego"
		saved, err := os.ReadFile(name)
		text := string(saved)
		if err != nil || !strings.Contains(text, `cordonc.findings("`+rule.Name+`"`) || !strings.Contains(text, ".hcl:") || !strings.Contains(text, "== []") {
			t.Errorf("%s needs a test that fires and one that stays quiet (%v)", name, err)
		}
		write(t, filepath.Join(dir, name), text)
	}
	t.Chdir(dir)
	report, err := cordonc.Test(t.Context(), cordonc.Source{RuleDirs: []string{"rules"}}, cordonc.TestOptions{})
	if failures := report.Failures(); err != nil || len(failures) > 0 || len(report.RuleTests) < 2*len(linter.Rules()) {
		t.Errorf("%d tests ran (%v)\n%s", len(report.RuleTests), err, failures.Text(diag.Plain))
	}
}
