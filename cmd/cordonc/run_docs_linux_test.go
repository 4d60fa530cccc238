package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

func TestReadme(t *testing.T) { checkSession(t, "../README.md") }

func TestRunningPage(t *testing.T) { checkSession(t, "running.md") }

func TestNetworkPage(t *testing.T) { checkSession(t, "network.md") }

func TestEndpointsPage(t *testing.T) { checkSession(t, "endpoints.md") }

func TestAskPage(t *testing.T) { checkSession(t, "ask.md") }

func TestMigratingPage(t *testing.T) { checkSession(t, "migrating.md") }

// checkSession types the commands that follow a page's first policy.
func checkSession(t *testing.T, name string) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	page, err := os.ReadFile("../../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	checkFirstSession(t, string(page))
}

func TestEndpointsPageDuringARun(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	testenv.Tool(t, "curl")
	page, err := os.ReadFile("../../docs/endpoints.md")
	if err != nil {
		t.Fatal(err)
	}
	_, section, _ := strings.Cut(string(page), "## During a run")
	checkFirstSession(t, section)
}

func checkFirstSession(t *testing.T, text string) { checkSessionWith(t, "policy.hcl", "hcl", text) }

// checkSessionWith saves the first block in a language as file, and runs the session after it.
func checkSessionWith(t *testing.T, file, language, text string) {
	blocks := regexp.MustCompile("(?s)```" + language + "\n(.*?)```\n\n```console\n(.*?)```").FindStringSubmatch(text)
	dir := testenv.Dir(t)
	if err := os.WriteFile(filepath.Join(dir, file), []byte(blocks[1]), 0o644); err != nil {
		t.Fatal(err)
	}
	var session strings.Builder
	for line := range strings.Lines(blocks[2]) {
		if command, typed := strings.CutPrefix(line, "$ "); typed {
			shell := exec.Command("sh", "-c", command)
			shell.Dir, shell.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
			output, _ := shell.CombinedOutput()
			session.WriteString(line + string(output))
		}
	}
	if diff := cmp.Diff(blocks[2], session.String()); diff != "" {
		t.Errorf("the page differs from what happens:\n%s", diff)
	}
}

func TestRunningPageFromGo(t *testing.T) {
	testenv.Tool(t, "bwrap")
	ctx, source := t.Context(), cordonc.Source{Policies: []policy.Policy{policy.New().ReadOnly("/usr/share").StartIn("/usr/share")}}
	resolved, _, err := cordonc.Prepare(ctx, source, []string{"pwd"})
	if err != nil {
		t.Fatal(err)
	}
	output, err := run.CommandContext(ctx, resolved, "pwd").Output()
	if string(output) != "/usr/share\n" || err != nil {
		t.Errorf("got %q, %v", output, err)
	}
}
