package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

func TestLanguagePage(t *testing.T) { checkSandboxedPage(t, "language.md") }

func TestTargetsPage(t *testing.T) { checkSandboxedPage(t, "targets.md") }

func TestPresetsPage(t *testing.T) {
	testenv.Tool(t, "git")
	checkSandboxedPage(t, "presets.md")
}

func checkSandboxedPage(t *testing.T, name string) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	newDocsShell(t).checkPage(name)
}

// TestLanguagePagePatterns turns each row of the table of patterns into a policy with expectations.
func TestLanguagePagePatterns(t *testing.T) {
	t.Parallel()
	_, section, _ := strings.Cut(readPage(t, "language.md"), "\n## Patterns\n")
	section, _, _ = strings.Cut(section, "\n## ")
	rows := regexp.MustCompile(`(?m)^\| (".*) \| (.*) \| (.*) \|$`).FindAllStringSubmatch(strings.ReplaceAll(section, "`", `"`), -1)
	if len(rows) == 0 {
		t.Fatal("the page has no table of patterns")
	}
	shell := newDocsShell(t)
	shell.must("mkdir ~/data")
	for _, row := range rows {
		shell.save("policy.hcl", fmt.Sprintf(`read_write = [".", "~/data"]
deny = [%s]
expect "the row" {
  cannot_read = [%s]
  can_read    = [%s]
}
`, row[1], row[2], row[3]))
		shell.must("cordonc test policy.hcl")
	}
}
