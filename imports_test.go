package cordonc_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/cordonc/cordonc"

// TestImportDirection holds the layers of docs/architecture.md.
func TestImportDirection(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	dependencies := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(listing), module, "")) {
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), " "); fields[0] != "" {
			dependencies[fields[0]] = fields[1:]
		}
	}

	const hcl, opa, goja = "github.com/hashicorp/hcl", "github.com/open-policy-agent/opa", "github.com/dop251/goja"
	frontEnd := []string{"/lang", "/lint", hcl, opa, goja}
	emitter := append([]string{"/run"}, frontEnd...)
	for name, forbidden := range map[string][]string{
		"/diag":                             {"/"},
		"/host":                             {"/"},
		"/internal/syscalls":                {"/policy", "/diag", "/compile"},
		"/policy":                           append([]string{"/compile"}, emitter...),
		"/lang":                             {"/lint", "/compile", "/run", opa},
		"/lint":                             {"/compile/", "/run"},
		"/compile":                          append([]string{"/compile/"}, emitter...),
		"/compile/bwrap":                    emitter,
		"/compile/oci":                      emitter,
		"/compile/sbpl":                     emitter,
		"/compile/seccomp":                  emitter,
		"/internal/guard/javascript/engine": {"/policy", "/run", "/internal/sandbox/proxy", hcl, opa},
		"/run":                              frontEnd,
	} {
		if _, exists := dependencies[name]; !exists {
			t.Errorf("there is no package %s", name)
		}
		for _, dependency := range dependencies[name] {
			if slices.ContainsFunc(forbidden, func(prefix string) bool { return strings.HasPrefix(dependency, prefix) }) {
				t.Errorf("%s depends on %s", name, dependency)
			}
		}
	}
}
