package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// TestModulesPage makes the three repositories of examples/organisation, and types the page's commands in one of the projects.
func TestModulesPage(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "git")
	testenv.Tool(t, "bwrap")
	const name, example, url = "../../docs/modules.md", "../../examples/organisation", "https://git.example.org/sec/policies.git"
	page, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range regexp.MustCompile("(?s)```(?:hcl|rego)\n# (\\S+)\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		if text, err := os.ReadFile(filepath.Join(example, file[1])); string(text) != file[2] {
			t.Errorf("the page's %s is not the example's (%v)", file[1], err)
		}
	}
	top := testenv.Dir(t)
	if err := os.CopyFS(top, os.DirFS(example)); err != nil {
		t.Fatal(err)
	}
	typed := func(dir, command string) string {
		shell := exec.Command("sh", "-c", command)
		// With fixed dates, the commits are the same each time.
		shell.Dir, shell.Env = filepath.Join(top, dir), []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + top, "GIT_AUTHOR_DATE=2026-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2026-01-01T00:00:00Z",
		}
		output, _ := shell.CombinedOutput()
		return string(output)
	}
	expect := func(dir, command, want string) {
		t.Helper()
		if output := typed(dir, command); !strings.Contains(output, want) {
			t.Errorf("%s: want %q in:\n%s", command, want, output)
		}
	}
	expect(".", `git config --global user.name test && git config --global user.email test@example.org &&
git config --global "url.file://$HOME/policies.insteadOf" `+url+` &&
for d in policies shop reports; do git init -q -b v1 $d && git -C $d add . && git -C $d commit -qm first || exit; done && echo made`, "made")
	expect("reports", "cordonc vendor --allow-repo "+url, "base.hcl")

	sessions := 0
	testenv.Generated(t, name, regexp.MustCompile("(?s)```console\n.*?```").ReplaceAllStringFunc(string(page), func(shown string) string {
		if sessions++; sessions == 2 {
			typed("policies", `sed -i 's/"packages.example.org"/&, "metrics.example.org"/' base.hcl && git commit -qam second`)
		}
		session := "```console\n"
		for line := range strings.Lines(shown) {
			if command, isTyped := strings.CutPrefix(line, "$ "); isTyped {
				session += line + typed("shop", command)
			}
		}
		return session + "```"
	}))

	// The other project keeps its version, needs no repository, and is bound by all three.
	expect("reports", "rm -rf ../policies && cordonc merge policy.hcl", `allow_hosts = ["packages.example.org"]`)
	expect("reports", "echo dummy >.env && cordonc run policy.hcl -- sh -c 'cat .env 2>/dev/null; echo done >out/a' 2>/dev/null | wc -c | tr -d '\n'; cat out/a", "0done")
	expect("reports", "cordonc run policy.hcl --allow-host example.com -- true", "over the ceiling")
	expect("reports", "sed -i /^use/d policy.hcl && cordonc lint", "[uses-base]")
}
