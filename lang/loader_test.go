package lang

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/unicode"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

var update = flag.Bool("update", false, "rewrite the want sections in testdata")

func referenceHost() host.Host {
	h := host.Reference(host.Linux, host.AMD64)
	h.Env = map[string]string{"SCRATCH": "/scratch", "EMPTY": ""}
	return h
}

// inMemory returns options that read files by base name from a map.
func inMemory(files map[string]string) Options {
	return Options{Host: referenceHost(), ReadFile: func(path string) ([]byte, error) {
		if text, exists := files[filepath.Base(path)]; exists {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	}}
}

func loadText(name, text string) (policy.Policy, error) {
	return NewLoader(inMemory(map[string]string{name: text})).File(name)
}

// outcome returns what a user would see of loading a file and printing it.
func outcome(t *testing.T, options Options, name string) string {
	t.Helper()
	loader := NewLoader(options)
	p, err := loader.File(name)
	if problems, invalid := errors.AsType[diag.List](err); invalid {
		return problems.Text(diag.Plain)
	} else if err != nil {
		t.Fatal(err)
	}
	printed, err := Print(p)
	if err != nil {
		t.Fatal(err)
	}
	return loader.Finish().Text(diag.Plain) + string(printed)
}

func writeFile(t *testing.T, name, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
}

// TestCases loads the first file of each archive, as it stands and as other editors would save it.
func TestCases(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String("\ufeff" + text)
			return encoded
		}
	}
	savings := map[string]func(string) string{
		"clean":            func(text string) string { return text },
		"CR":               func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"BOM and CRLF":     func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
		"UTF-16LE":         utf16(unicode.LittleEndian),
		"UTF-16BE":         utf16(unicode.BigEndian),
	}
	names, _ := filepath.Glob("testdata/*.txtar")
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		inputs, want := archive.Files[:len(archive.Files)-1], &archive.Files[len(archive.Files)-1]
		for saving, save := range savings {
			t.Run(filepath.Base(name)+"/"+saving, func(t *testing.T) {
				t.Chdir(t.TempDir())
				for _, input := range inputs {
					writeFile(t, input.Name, save(string(input.Data)))
				}
				got := outcome(t, Options{Host: referenceHost()}, inputs[0].Name)
				if *update {
					want.Data = []byte(got)
				} else if diff := cmp.Diff(string(want.Data), got); diff != "" {
					t.Errorf("(-want +got)\n%s", diff)
				}
			})
		}
		if *update {
			writeFile(t, name, string(txtar.Format(archive)))
		}
	}
}

func TestVars(t *testing.T) {
	options := inMemory(map[string]string{
		"policy.hcl": `
variable "dir" {}
variable "extra" { default = [] }
variable "net" { default = false }
variable "token" { default = env("UNSET") }
use "./module.hcl" {}
read_only     = concat([var.dir], var.extra)
allow_network = var.net
env           = { T = var.token }`,
		"module.hcl": `variable "inner" { default = "/inner" }` + "\ntmpfs = [var.inner]",
	})
	valid := []Var{{Name: "dir", Value: "/first"}, {Name: "dir", Value: "/[a]"}, {Name: "token", Value: "${x}"}}
	for _, c := range []struct {
		extra Var
		want  string
	}{
		{Var{Name: "extra", Value: `["/b"]`}, `["/[a]", "/b"]`},
		{Var{Name: "net", Value: "true"}, "allow_network = true"},
		{Var{Name: "net", Value: "maybe"}, "net must be true or false"},
		{Var{Name: "extra", Value: "/b"}, "extra must be a list"},
		{Var{Name: "extra", Value: "[var.dir]"}, "var.dir is not declared"},
		{Var{Name: "inner", Value: "/x"}, `no policy on the command line declares the variable "inner"`},
		{Var{Name: "dri", Value: "/x"}, `did you mean "dir"?`},
	} {
		options.Vars = append(valid[:len(valid):len(valid)], c.extra)
		if got := outcome(t, options, "policy.hcl"); !strings.Contains(got, c.want) {
			t.Errorf("--var %s=%s: want %q in\n%s", c.extra.Name, c.extra.Value, c.want, got)
		}
	}
}

func TestModuleOnItsOwn(t *testing.T) {
	options := inMemory(map[string]string{"module.hcl": `
variable "dir" {}
variable "idle" { default = 1 }
locals { rare = "/rare" }
read_write  = ["~", "${var.dir}/out", optional(var.dir)]
read_only   = true ? [] : [local.rare]
working_dir = "/srv"`})
	if got := outcome(t, options, "module.hcl"); !strings.Contains(got, "pass --var dir=VALUE") {
		t.Errorf("a required variable went unnoticed:\n%s", got)
	}
	options.AllowUnsetVars = true
	if got := outcome(t, options, "module.hcl"); got != "read_write = [\"~\"]\n" {
		t.Errorf("got:\n%s", got)
	}
	loader := NewLoader(options)
	_, _ = loader.File("module.hcl")
	used := map[string]bool{}
	for _, declaration := range loader.Declarations() {
		used[declaration.Name] = declaration.Used
	}
	if diff := cmp.Diff(map[string]bool{"dir": true, "idle": false, "rare": true}, used); diff != "" || len(loader.Files()) != 1 {
		t.Errorf("%d files, declarations (-want +got)\n%s", len(loader.Files()), diff)
	}
}

func TestDirectoriesOnEachHost(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(top)
	writeFile(t, "real/app/policy.hcl", `use "../base.hcl" {}`)
	writeFile(t, "real/base.hcl", `read_only = ["x"]`)
	if err := os.Symlink("real/app", "link"); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		host host.Host
		want []string
	}{
		{host.Host{Local: true, Cwd: top}, []string{top + "/real/x", top + "/real/app/policy.hcl", top + "/real/base.hcl", top + "/link/policy.hcl"}},
		{referenceHost(), []string{"/x", "/project/policy.hcl", "/base.hcl"}},
		{host.Host{Root: "/Users/me/app"}, []string{"/Users/me/x"}},
		{host.Host{}, []string{"./x"}},
	} {
		p, err := NewLoader(Options{Host: c.host}).File("link/policy.hcl")
		if err != nil {
			t.Fatal(err)
		}
		got := []string{p.Grants[0].Path.String()}
		for _, source := range p.Sources {
			got = append(got, source.String())
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("grant and sources (-want +got)\n%s", diff)
		}
	}
	options := inMemory(map[string]string{"policy.hcl": "read_only = [path.home]"})
	options.Host = host.Host{}
	if got := outcome(t, options, "policy.hcl"); !strings.Contains(got, "--home DIR and --root DIR, or --portable") {
		t.Errorf("got:\n%s", got)
	}
}

func TestModulesThatShareAPlaceOnTheHostStayApart(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "a/b/policy.hcl", "use \"../m.hcl\" {}\nuse \"../../m.hcl\" {}")
	writeFile(t, "a/m.hcl", `deny = ["/one"]`)
	writeFile(t, "m.hcl", `deny = ["/two"]`)
	if got := outcome(t, Options{Host: referenceHost()}, "a/b/policy.hcl"); !strings.Contains(got, `["/one", "/two"]`) {
		t.Errorf("got:\n%s", got)
	}
}

func TestUnreadableFileIsNotAnInvalidPolicy(t *testing.T) {
	_, err := NewLoader(inMemory(nil)).File("nope.hcl")
	if _, invalid := errors.AsType[diag.List](err); invalid || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %#v", err)
	}
}

func TestBytesThatAreNotUTF8AreRefused(t *testing.T) {
	for name, text := range map[string]string{"a.hcl": "deny = [\"/caf\xe9\"]", "a.json": "{\"tmpfs_paths\": [\"/caf\xe9\"]}"} {
		for _, bom := range []string{"", "\ufeff"} {
			if _, err := loadText(name, bom+text); err == nil || !strings.Contains(err.Error(), "invalid character encoding") {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

func TestEachUseOfAModuleIsABodyOfItsOwn(t *testing.T) {
	p, err := NewLoader(inMemory(map[string]string{
		"policy.hcl": "use \"./m.hcl\" { write = false }\nuse \"./m.hcl\" { write = true }",
		"m.hcl":      "variable \"write\" {}\nread_only = var.write ? [] : [\"/a\"]\nread_write = var.write ? [\"/a\"] : []",
	})).File("policy.hcl")
	if err != nil || len(p.Grants) != 2 || p.Grants[0].Body == p.Grants[1].Body {
		t.Errorf("got %+v, %v", p.Grants, err)
	}
}

func TestEntriesOfNestedBlocksGoFromGeneralToSpecific(t *testing.T) {
	p, err := loadText("policy.hcl", `platform "linux" {
		platform "linux" { read_only = ["/second"] }
		group { read_only = ["/first"] }
	}`)
	if err != nil {
		t.Fatal(err)
	}
	if grants := p.Select(policy.Condition{Platform: host.Linux}).Grants; len(grants) != 2 || grants[0].Path.Text != "/first" {
		t.Errorf("the grants are %v", grants)
	}
}
