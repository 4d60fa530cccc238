package cordonc_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordonc/cordonc"
)

// A preset's copy lies in another directory. An example's relative paths need it beside the policy.
func TestNoPolicyExceedsItsCopy(t *testing.T) {
	presets, _ := filepath.Glob("lang/presets/*.hcl")
	examples, _ := filepath.Glob("examples/*/policy.hcl")
	if len(presets) == 0 || len(examples) == 0 {
		t.Fatal("found no presets or no examples")
	}
	for _, name := range append(presets, examples...) {
		t.Run(name, func(t *testing.T) {
			text, ceiling := `use "`+strings.TrimSuffix(filepath.Base(name), ".hcl")+`" {}`, "ceiling.hcl"
			dir := t.TempDir()
			if err := os.CopyFS(filepath.Join(dir, "svc"), os.DirFS(filepath.Dir(name))); err != nil {
				t.Fatal(err)
			}
			if saved, err := os.ReadFile(name); err != nil {
				t.Fatal(err)
			} else if filepath.Base(name) == "policy.hcl" {
				text, ceiling = string(saved), "svc/ceiling.hcl"
			}
			for file, text := range map[string]string{"svc/policy.hcl": text, ceiling: text, ".cordonc.hcl": `ceiling = "` + ceiling + `"`} {
				if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			findings, err := cordonc.Check(t.Context(), cordonc.Source{Files: []string{filepath.Join(dir, "svc/policy.hcl")}})
			if err != nil || findings.Err() != nil {
				t.Error(err, findings.Err())
			}
		})
	}
}
