package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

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

func TestPagesAboutRunning(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	testenv.Tool(t, "curl")
	for _, name := range []string{"running", "protected-files", "ask", "report-and-learn", "network", "endpoints", "security", "syscalls"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkEverySession(t, name+".md")
		})
	}
}

// checkEverySession follows a page from top to bottom, in one directory. Each policy must load, and replaces the one before.
func checkEverySession(t *testing.T, name string) {
	page, err := os.ReadFile("../../docs/" + name)
	if err != nil {
		t.Fatal(err)
	}
	dir, home, sessions := testenv.Dir(t), t.TempDir(), 0
	policies := map[string]string{"hcl": "policy.hcl", "ini": "mayi.ini"}
	for _, block := range fencedBlock.FindAllStringSubmatch(string(page), -1) {
		language, text := block[1], block[2]
		if file, isPolicy := policies[language]; isPolicy {
			if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
			typeSession(t, dir, home, "$ cordonc merge "+file+" >/dev/null\n")
		} else if language == "console" {
			typeSession(t, dir, home, text)
			sessions++
		}
	}
	if sessions == 0 {
		t.Error("the page has no session")
	}
}

func checkFirstSession(t *testing.T, text string) { checkSessionWith(t, "policy.hcl", "hcl", text) }

// checkSessionWith saves the first block in a language as file, and runs the session after it.
func checkSessionWith(t *testing.T, file, language, text string) {
	blocks := regexp.MustCompile("(?s)```" + language + "\n(.*?)```\n\n```console\n(.*?)```").FindStringSubmatch(text)
	dir := testenv.Dir(t)
	if err := os.WriteFile(filepath.Join(dir, file), []byte(blocks[1]), 0o644); err != nil {
		t.Fatal(err)
	}
	typeSession(t, dir, t.TempDir(), blocks[2])
}

// typeSession types the lines that start with "$ ", and compares what they print with the other lines.
func typeSession(t *testing.T, dir, home, shown string) {
	shell := docsShell{t: t, user: testenv.Caller(), home: home, dir: dir, path: os.Getenv("PATH")}
	if diff := cmp.Diff(shown, shell.replay(shown)); diff != "" {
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
