package cordonc_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// listedFS cannot be compared, and so cannot be the key of a map.
type listedFS struct {
	host.FS
	_ []string
}

func TestBatchKeepsABaselineForEachHost(t *testing.T) {
	batch := cordonc.Source{}.Batch()
	for _, c := range []struct {
		files host.FS
		want  bool
	}{
		{host.NewMemory("/etc/vimrc"), true},
		{host.NewMemory("/etc/other"), false},
		{listedFS{FS: host.NewMemory("/etc/vimrc")}, true},
	} {
		loaded, err := cordonc.Load(batch, host.Host{OS: host.Linux, Arch: host.AMD64, Home: "/home/me", Cwd: "/", Local: true, Files: c.files})
		if err != nil {
			t.Fatal(err)
		}
		resolved, _ := loaded.Resolve(nil, policy.SearchNothing)
		if got := slices.ContainsFunc(resolved.Grants, func(g policy.ResolvedGrant) bool { return g.Path == "/etc/vimrc" }); got != c.want {
			t.Errorf("%v: the baseline has /etc/vimrc: %v", c.files, got)
		}
	}
}

func TestBuilderFindsNewSettings(t *testing.T) {
	t.Chdir(t.TempDir())
	var builder cordonc.Builder
	build := func(name, text string) error {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		options := cordonc.BuildOptions{Target: compile.Seccomp, Host: cordonc.HostOptions{Portable: true}}
		_, err := builder.Build(t.Context(), cordonc.Source{Files: []string{"policy.hcl"}}, options)
		return err
	}
	if err := build("policy.hcl", `pass_env = ["LD_PRELOAD"]`); err != nil {
		t.Fatal(err)
	}
	if err := build(".cordonc.hcl", `levels = { loader-variable = "error" }`); err == nil || !strings.Contains(err.Error(), "LD_PRELOAD") {
		t.Errorf("with the new settings: %v", err)
	}
}
