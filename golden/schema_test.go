package golden_test

import (
	"bytes"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/diag"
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
	policies, _ := filepath.Glob("cases/*.cordon.*")
	checked := 0
	var builder cordonc.Builder
	for _, path := range policies {
		output, err := builder.Build(t.Context(), cordonc.Source{Files: []string{path}},
			cordonc.BuildOptions{Target: compile.OCI, Command: []string{"emacs"}, Host: cordonc.HostOptions{Portable: true}})
		if problems, _ := errors.AsType[diag.List](err); slices.ContainsFunc(problems, func(d diag.Diagnostic) bool { return d.Gap }) {
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		spec, err := jsonschema.UnmarshalJSON(bytes.NewReader(output.Bytes))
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
