package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// TestModulesPage makes the three repositories of examples/organisation, and types the page's commands in one of the projects.
func TestModulesPage(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	const name, example, url = "modules.md", "../../examples/organisation", "https://git.example.org/sec/policies.git"
	page := readPage(t, name)
	for _, file := range regexp.MustCompile("(?s)```(?:hcl|rego)\n# (\\S+)\n(.*?)```").FindAllStringSubmatch(page, -1) {
		if text, err := os.ReadFile(filepath.Join(example, file[1])); string(text) != file[2] {
			t.Errorf("the page's %s is not the example's (%v)", file[1], err)
		}
	}
	shell := newDocsShell(t)
	shell.configureGit()
	if err := os.CopyFS(shell.home, os.DirFS(example)); err != nil {
		t.Fatal(err)
	}
	shell.must(`cd && git config --global "url.file://$HOME/policies.insteadOf" ` + url + ` &&
for d in policies shop reports; do git init -q -b v1 $d && git -C $d add . && git -C $d commit -qm first || exit; done`)
	shell.must("cd ~/reports && cordonc vendor --allow-repo " + url)

	shell.must("cd ../shop")
	sessions := 0
	testenv.Generated(t, pagePath(name), regexp.MustCompile("(?s)```console\n.*?```").ReplaceAllStringFunc(page, func(shown string) string {
		if sessions++; sessions == 2 {
			shell.must(`cd ~/policies && sed -i 's/"packages.example.org"/&, "metrics.example.org"/' base.hcl && git commit -qam second`)
		}
		return shell.follow(shown)
	}))

	shell.must("cd ../reports")
	expect := func(command, want string) {
		t.Helper()
		if output, _ := shell.run(command, ""); !strings.Contains(output, want) {
			t.Errorf("%s: want %q in:\n%s", command, want, output)
		}
	}
	// The other project keeps its version, needs no repository, and is bound by all three.
	expect("rm -rf ../policies && cordonc merge policy.hcl", `allow_hosts = ["packages.example.org"]`)
	expect("echo dummy >.env && cordonc run policy.hcl -- sh -c 'cat .env 2>/dev/null; echo done >out/a' 2>/dev/null | wc -c | tr -d '\n'; cat out/a", "0done")
	expect("cordonc run policy.hcl --allow-host example.com -- true", "over the ceiling")
	expect("sed -i /^use/d policy.hcl && cordonc lint", "[uses-base]")
}
