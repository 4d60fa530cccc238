package cordonc_test

import (
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// withModule returns a source for /project/policy.hcl. What follows a line "---" is ./module.hcl.
func withModule(text string, vars ...lang.Var) cordonc.Source {
	own, module, _ := strings.Cut(text, "\n---\n")
	return cordonc.Source{Files: []string{"/project/policy.hcl"}, Vars: vars, ReadFile: func(name string) ([]byte, error) {
		return []byte(map[string]string{"policy.hcl": own, "module.hcl": module}[filepath.Base(name)]), nil
	}}
}

func TestDiffCoversEveryLaunch(t *testing.T) {
	t.Setenv("CI", "true")
	t.Setenv("HOME", "/home/me")
	const (
		inCI    = `env("CI", "") == "true"`
		openDir = `read_write = [env("DIR", "/work")]` + "\n"
		presets = "use \"node\" {}\nuse \"git\" {}\nuse \"secrets\" {}\n"
	)
	cwd := t.TempDir()
	t.Chdir(cwd)
	var many strings.Builder
	for i := range 30 {
		fmt.Fprintf(&many, "group { read_only = env(\"V%d\", \"\") == \"1\" ? [\"/v%[1]d\"] : [] }\n", i)
	}
	for name, c := range map[string]struct {
		before, after string
		want          []string
	}{
		"a branch not taken": {`read_write = ["/work"]`, `read_write = ` + inCI + ` ? ["/work"] : ["/work", "/prod"]`,
			[]string{`wider: can now read and write /prod when CI is unset or set but not "true"`}},
		"a branch that narrows": {`read_only = ["/a"]`, `read_only = ` + inCI + ` ? ["/a"] : []`,
			[]string{`narrower: can no longer read /a when CI is unset or set but not "true"`}},
		"a table": {`read_only = ["/a"]`, `read_only = [lookup({ prod = "/b" }, env("STAGE", "dev"), "/a")]`,
			[]string{`wider: can now read /b when STAGE is "prod"`, `narrower: can no longer read /a when STAGE is "prod"`}},
		"a switch": {``, "variable \"ssh\" { default = false }\nread_only = var.ssh ? [\"/keys\"] : []",
			[]string{`wider: can now read /keys when var.ssh is "true"`}},
		"the current directory": {fmt.Sprintf("read_only = [%q]", cwd), `read_only = ["${path.cwd}/x"]`,
			[]string{"wider: can now read ${path.cwd}/x", "narrower: can no longer read ."}},
		"a grant that is redundant here": {`read_only = ` + inCI + ` ? ["/a"] : []`, `read_only = concat(["/a/b"], ` + inCI + ` ? ["/a"] : [])`,
			[]string{`wider: can now read /a/b when CI is unset or set but not "true"`}},
		"a deny that an open grant reaches": {openDir + `deny = ["/keys"]`, openDir,
			[]string{`wider: can now read and write /keys when DIR is set, ${env("DIR")} reaches it`}},
		"an open limit": {`limits { memory = env("MEMORY", null) }`, ``,
			[]string{`wider: is not bound by limits.memory from env("MEMORY") when MEMORY is set; this cannot be decided, so it counts as wider`}},
		"another home": {"read_only = [\"/home\"]\ndeny = [\"~/.ssh\"]", "read_only = [\"/home\"]\ndeny = [\"/home/me/.ssh\"]",
			[]string{`wider: can now read ~/.ssh when the home directory is elsewhere`}},
		"the home, spelled out": {`read_only = ["~/a"]`, `read_only = ["${path.home}/a", "${env("HOME")}/a/b"]`, nil},
		"a module": {openDir + `allow_hosts = [lower(env("HOST", "a.org"))]`,
			"use \"./module.hcl\" { dir = env(\"DIR\", \"/work\") }\n---\nvariable \"dir\" { type = string }\nread_write = [var.dir]\n" +
				"locals { host = env(\"HOST\", \"a.org\") }\nallow_hosts = [lower(local.host)]", nil},
		"under an open path": {`read_only = [env("SDK", "/sdk")]`, `read_only = ["${env("SDK", "/sdk")}/bin"]`,
			[]string{`narrower: can no longer read /sdk when SDK is unset`, `narrower: can no longer read ${env("SDK")} when SDK is set`}},
		"beside presets":    {presets + `read_only = ["/a", "/b"]`, presets + `read_only = ["/a"]`, []string{"narrower: can no longer read /b"}},
		"beside many cases": {many.String() + `read_only = ["/b"]`, many.String(), []string{"narrower: can no longer read /b"}},
		"one of many cases": {many.String(), strings.Replace(many.String(), `"/v7"`, `"/v7", "/b"`, 1), []string{`wider: can now read /b when V7 is "1"`}},
	} {
		t.Run(name, func(t *testing.T) {
			changes, err := cordonc.Diff(withModule(c.before), withModule(c.after))
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, change := range changes {
				got = append(got, fmt.Sprintf("%s: %s", change.Direction, change))
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// drawEntry draws a group with one list, or a deny and its exceptions.
func drawEntry(t *rapid.T) string {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "") }
	var list func(depth int, items ...string) string
	list = func(depth int, items ...string) string {
		if depth > 0 && rapid.IntRange(0, 2).Draw(t, "") == 0 {
			condition := pick(`env("CI", "") == "true"`, `env("CI", "") != ""`, `var.on`, `upper(env("CI", "x")) == "TRUE"`, `contains(["/p/a"], var.dir)`)
			return fmt.Sprintf("(%s ? %s : %s)", condition, list(depth-1, items...), pick("[]", list(0, items...)))
		}
		return "[" + pick(items...) + "]"
	}
	files := func() string {
		return list(1, `"/p"`, `"/p/a"`, `"/p/a/b"`, `"/p/a/b/c"`, `"/q"`, `"~/a"`, `"/home"`, `"/home/me/a"`, `path.cwd`, `var.dir`, `env("DIR", "/q")`,
			`"${env("DIR", "/p")}/b"`, `"${path.cwd}/a"`, `cache_dir()`, `tool_dir("DIR", "/q")`, `dirname(var.dir)`)
	}
	switch name := pick("read_only", "read_write", "read_write", "tmpfs", "deny", "deny_write", "deny_except", "hosts", "env", "limits"); name {
	case "deny_except":
		return fmt.Sprintf("group {\ndeny = %s\ndeny_except = %s\n}", files(), files())
	case "hosts":
		return fmt.Sprintf("group { %s = %s }", pick("allow_hosts", "deny_hosts"), list(1, `"a.org"`, `"b.org"`, `env("HOST", "a.org")`))
	case "env":
		return fmt.Sprintf("group { %s = %s }", pick("pass_env", "unset_env"), list(1, `"A"`, `"B"`, `env("NAME", "A")`))
	case "limits":
		return fmt.Sprintf("limits { processes = %s }", pick(`8`, `env("COUNT", 4)`, `var.on ? 2 : null`))
	default:
		return fmt.Sprintf("group { %s = %s }", name, files())
	}
}

// If Diff finds nothing wider, then no launch does.
func TestDiffIsSoundForEveryLaunch(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	dirs := []string{"/p", "/p/a", "/p/a/b", "/q", "/home/me", "/home/me/a"}
	files := host.NewMemory("/p/a/b/", "/q/", "/home/me/a/")
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	rapid.Check(t, func(t *rapid.T) {
		old := rapid.SliceOfN(rapid.Custom(drawEntry), 1, 4).Draw(t, "old")
		current := slices.Clone(old)
		if edit := rapid.IntRange(0, 2).Draw(t, "edit"); edit < 2 {
			if current = current[1:]; edit == 0 {
				current = append(current, drawEntry(t))
			}
		} else {
			current = append(current, drawEntry(t))
		}
		text := func(entries []string) string {
			return "variable \"on\" { default = false }\nvariable \"dir\" { default = \"/q\" }\n" + strings.Join(entries, "\n")
		}
		reordered := slices.Clone(old)
		slices.Reverse(reordered)
		if same, err := cordonc.Diff(withModule(text(old)), withModule(text(reordered))); err == nil && len(same) > 0 {
			t.Fatalf("reordering is a change: %v\n%s", same, text(old))
		}
		if changes, err := cordonc.Diff(withModule(text(old)), withModule(text(current))); err != nil || changes.Wider() {
			return
		}
		values := map[string][]string{"CI": {"", "true", "True"}, "DIR": append([]string{""}, dirs...), "HOST": {"", "b.org"}, "NAME": {"", "B"}, "COUNT": {"", "99"}}
		for range 24 {
			pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "") }
			h := host.Host{OS: host.Linux, Arch: host.AMD64, Files: files, Local: true, Home: pick("/home/me", "/home/you"), Cwd: pick(dirs...), Env: map[string]string{}}
			for _, name := range slices.Sorted(maps.Keys(values)) {
				h.Env[name] = pick(values[name]...)
			}
			vars := []lang.Var{{Name: "on", Value: pick("true", "false")}, {Name: "dir", Value: pick(dirs...)}}
			var resolved []*policy.Resolved
			for _, entries := range [][]string{old, current} {
				if loaded, err := cordonc.Load(withModule(text(entries), vars...), h); err == nil {
					if r, problems := loaded.Resolve(nil, policy.SearchNothing); problems.Err() == nil {
						resolved = append(resolved, r)
					}
				}
			}
			if len(resolved) < 2 {
				continue
			}
			for _, change := range policy.Diff(resolved[0], resolved[1]) {
				if change.Direction == policy.Wider {
					t.Fatalf("missed: %s\nwith %v %v in %s, at home in %s\nOLD\n%s\nNEW\n%s", change.Message, h.Env, vars, h.Cwd, h.Home, text(old), text(current))
				}
			}
		}
	})
}

// A branch that is not taken can be of any size, so its evaluation has a limit too.
func TestDiffBoundsOtherLaunches(t *testing.T) {
	t.Setenv("CI", "")
	for name, step := range map[string]string{
		"text":         `"${local.lN}${local.lN}"`,
		"conditionals": `upper(env("X", "")) == "" ? local.lN : local.lN`,
	} {
		text := "read_only = local.l60 == null ? [] : [local.l60]\nlocals {\nl0 = env(\"CI\", \"/usr\")\n"
		for i := range 60 {
			text += fmt.Sprintf("l%d = env(\"CI\", \"\") == \"\" ? \"/usr\" : (%s)\n", i+1, strings.ReplaceAll(step, "lN", fmt.Sprint("l", i)))
		}
		if changes, err := cordonc.Diff(withModule(""), withModule(text+"}")); err != nil || !changes.Wider() {
			t.Errorf("%s: got %v, %v; want a widening", name, changes, err)
		}
	}
}
