package cordonc_test

import (
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/base/paths"
)

const module = "github.com/cordonc/cordonc"

// layers has every package, lowest first, as docs/architecture.md does.
// A package may import those of its own layer and of the layers that it uses.
var layers = []struct{ name, uses, packages string }{
	{"base", "", `diag docs host internal/base/atomicfile internal/base/interrupt internal/base/jsonfmt internal/base/lists
		internal/base/memo internal/base/nofollow internal/base/parallel internal/base/paths internal/base/progress
		internal/base/escape internal/base/redact internal/base/reexec internal/base/removeall internal/base/socketpair internal/base/spelling internal/base/shquote
		internal/git/gitrev internal/git/remote internal/projectcache internal/syscalls
		internal/hostfacts/credential internal/hostfacts/sensitive internal/hostfacts/shebang`},
	{"policy", "base", `policy policy/sysrule internal/policy/elixirrule internal/policy/elixirlist internal/policy/facts internal/policy/gapname
		internal/policy/hostmatch internal/policy/jsmodule internal/policy/requestmatch internal/policy/systable`},
	{"analysis", "base policy", `compile internal/enforce internal/explain internal/remedy internal/wrap
		internal/hostfacts/gitinfo internal/hostfacts/toolconfig internal/container`},
	{"emitters", "base policy analysis", `compile/bwrap compile/docker compile/kubernetes compile/oci compile/sbpl compile/seccomp compile/systemd compile/targets`},
	{"sandbox", "base policy analysis emitters", `run internal/probe internal/sandbox/ask internal/sandbox/cgroup
		internal/sandbox/inner internal/sandbox/janitor internal/sandbox/mask internal/sandbox/proxy internal/sandbox/readonly
		internal/sandbox/supervise internal/sandbox/terminal internal/sandbox/trust`},
	{"files", "base", `internal/policyfile internal/git/lockfile`},
	{"language", "base policy analysis files", `lang`},
	{"lint", "base policy analysis emitters files language", `lint internal/config`},
	{"pipeline", "base policy analysis emitters sandbox files language lint", `. golden`},
	{"workers", "base", `internal/guard/wire internal/guard/javascript/engine internal/guard/javascript/service
		internal/guard/javascript/syntax`},
	{"guards", "base policy analysis sandbox files pipeline workers", `internal/guard internal/guard/elixir
		internal/guard/javascript internal/guard/javascript/pin internal/guard/serve`},
	{"command", "base policy analysis emitters sandbox files language lint pipeline guards", `cmd/cordonc examples/library
		internal/cli/annotate internal/cli/doctor internal/cli/importer internal/cli/learn internal/cli/lsp
		internal/cli/render internal/cli/starter internal/cli/vendoring`},
	{"tests", "base policy sandbox language", `bench internal/syscalls/generate internal/testenv internal/testenv/compat
		internal/testenv/conformance internal/testenv/oldkernel internal/testenv/platforms
		internal/testenv/seatbelt internal/testenv/seccomptest internal/testenv/vm`},
}

// libraries has the large dependencies, and the only layers that may import each.
var libraries = map[string][]string{
	"github.com/hashicorp/hcl":         {"files", "language", "lint", "command"},
	"github.com/open-policy-agent/opa": {"lint"},
	"github.com/dop251/goja":           {"workers"},
}

// impure are the standard packages, and those below them, through which an emitter could look at the machine or be random.
var impure = []string{"os", "net", "syscall", "runtime", "math/rand", "crypto/rand", "path/filepath", "golang.org/x/sys"}

func TestImportDirection(t *testing.T) {
	layerOf, mayUse := map[string]string{}, map[string][]string{}
	for _, layer := range layers {
		mayUse[layer.name] = append(strings.Fields(layer.uses), layer.name)
		for name := range strings.FieldsSeq(layer.packages) {
			layerOf[path.Join(module, name)] = layer.name
		}
	}
	imports := importsOnEverySystem(t)
	for name := range layerOf {
		if _, exists := imports[name]; !exists {
			t.Errorf("there is no package %s", name)
		}
	}
	for name, imported := range imports {
		layer, known := layerOf[name]
		if !known {
			t.Errorf("%s is in no layer: add it to layers, and to docs/architecture.md", name)
			continue
		}
		for _, other := range imported {
			if used, own := layerOf[other]; own && !slices.Contains(mayUse[layer], used) {
				t.Errorf("%s (%s) imports %s (%s)", name, layer, other, used)
			}
			for library, allowed := range libraries {
				if paths.Within(other, library) && !slices.Contains(allowed, layer) {
					t.Errorf("%s (%s) imports %s", name, layer, other)
				}
			}
			if layer == "emitters" && paths.WithinAny(other, impure) && other != "net/netip" {
				t.Errorf("%s must be pure, and imports %s", name, other)
			}
		}
	}
}

func importsOnEverySystem(t *testing.T) map[string][]string {
	imports := map[string][]string{}
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := exec.Command("go", "list", "-e", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...")
		list.Env = append(os.Environ(), "GOOS="+system)
		listing, err := list.Output()
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(listing)) {
			names := strings.Fields(line)
			imports[names[0]] = slices.Compact(slices.Sorted(slices.Values(append(imports[names[0]], names[1:]...))))
		}
	}
	return imports
}
