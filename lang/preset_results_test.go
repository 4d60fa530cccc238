package lang

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// presetLaunches differ in each thing that a preset can depend on.
func presetLaunches() (all []Options) {
	files := host.NewMemory(
		"/home/me/app/.git/HEAD", "/home/me/app/.npmrc", "/home/me/app/sub/", "/home/me/plain/", "/home/you/.gitconfig",
		"/opt/py/bin/python3", "/opt/py/lib/python3.1/", "/opt/brew/bin/",
	)
	for _, change := range []func(*Options){
		func(*Options) {},
		func(o *Options) { o.Host.Cwd = "/home/me/app/sub" },
		func(o *Options) { o.Host.Cwd = "/home/me/plain" },
		func(o *Options) { o.Host.Home = "/home/you" },
		func(o *Options) { o.Host.Files = host.NewMemory("/home/me/app/") },
		func(o *Options) { o.Host = referenceHost() },
		func(o *Options) {
			o.Host.Env = map[string]string{"PATH": "/opt/py/bin", "HOMEBREW_PREFIX": "/opt/brew", "NODENV_VERSION": "1", "ANTHROPIC_BASE_URL": "https://example.org"}
		},
		func(o *Options) {
			o.Vars = []Var{{Name: "git_write", Value: "false"}, {Name: "network", Value: "true"}, {Name: "secrets_except", Value: `["./a"]`}}
		},
		func(o *Options) {
			o.Vars = []Var{{Name: "git_nested", Value: "true"}, {Name: "autorun_except", Value: `["./b"]`}}
		},
		func(o *Options) { o.Vars = []Var{{Name: "git_write", Value: "perhaps"}} },
	} {
		options := Options{Host: host.Host{OS: host.Linux, Local: true, Home: "/home/me", Cwd: "/home/me/app", Files: files}, AllowUnknownVars: true}
		change(&options)
		all = append(all, options)
	}
	return all
}

func TestPresetsDoNotDependOnEarlierLoads(t *testing.T) {
	for _, preset := range Presets() {
		load := func(options Options) string {
			loader := NewLoader(options)
			p, err := loader.Preset(preset.Name, diag.Label("--use", preset.Name))
			printed, printErr := Print(p)
			return fmt.Sprint(string(printed), err, printErr, loader.Finish(), loader.Steps())
		}
		launches := presetLaunches()
		afresh := make([]string, len(launches))
		for i, options := range launches {
			presetResults.Clear()
			afresh[i] = load(options)
		}
		if len(slices.Compact(slices.Clone(afresh))) == 1 {
			t.Errorf("%s is the same in every launch, so nothing is tested", preset.Name)
		}
		var wait sync.WaitGroup
		for offset := range 2 {
			wait.Go(func() {
				for step := range launches {
					i := (step + offset*3) % len(launches)
					if got := load(launches[i]); got != afresh[i] {
						t.Errorf("%s in launch %d:\n%s\nwant:\n%s", preset.Name, i, got, afresh[i])
					}
				}
			})
		}
		wait.Wait()
	}
}

func TestLoaderSeesChangesBetweenLoads(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	loader := NewLoader(Options{Host: host.Host{OS: host.Linux, Local: true, Home: "/nonexistent", Cwd: dir, Files: host.Disk()}})
	npmrc := filepath.Join(dir, ".npmrc")
	for _, c := range []struct {
		text     string
		excepted bool
	}{{"fund=false\n", true}, {"_authToken=dummy\n", false}, {"audit=false\n", true}} {
		if err := os.WriteFile(npmrc, []byte(c.text), 0o644); err != nil {
			t.Fatal(err)
		}
		p, err := loader.Preset("secrets", diag.Range{})
		if err != nil {
			t.Fatal(err)
		}
		excepted := slices.ContainsFunc(p.Select(policy.Condition{Platform: host.Linux}).Denials, func(d policy.Denial) bool {
			return slices.ContainsFunc(d.Except, func(p policy.Path) bool { return p.String() == npmrc })
		})
		if excepted != c.excepted {
			t.Errorf("with %q, excepted is %t", c.text, excepted)
		}
	}
}
