package golden_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func TestSpecsMatchTheRuntimeSchema(t *testing.T) {
	dir, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/opencontainers/runtime-spec").Output()
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft4)
	schemas := filepath.Join(strings.TrimSpace(string(dir)), "schema")
	// The part on virtual machines has a broken reference, so it is replaced by one that allows none.
	if err := compiler.AddResource(filepath.Join(schemas, "config-vm.json"), map[string]any{"vm": map[string]any{"type": "null"}}); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile(filepath.Join(schemas, "config-schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	if schema.Validate(map[string]any{"ociVersion": 1}) == nil {
		t.Fatal("the schema accepts a wrong spec")
	}
	specs, _ := filepath.Glob("cases/golden/*.oci")
	checked := 0
	for _, path := range specs {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if strings.HasPrefix(string(text), "gap ") {
			continue
		}
		spec, err := jsonschema.UnmarshalJSON(strings.NewReader(string(text)))
		if err == nil {
			err = schema.Validate(spec)
		}
		if checked++; err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
	if checked < 15 {
		t.Errorf("only %d specs were checked", checked)
	}
}
