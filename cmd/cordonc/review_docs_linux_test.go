package main

import (
	"regexp"
	"testing"
)

func TestLintPage(t *testing.T) {
	t.Parallel()
	newDocsShell(t).checkPage("lint.md")
}

func TestReviewPage(t *testing.T) {
	t.Parallel()
	shell := newDocsShell(t)
	shell.configureGit()
	shell.checkPage("review.md")
}

// TestCIPage follows the page, and then runs the checks of its workflow on a change that is wider.
func TestCIPage(t *testing.T) {
	t.Parallel()
	shell := newDocsShell(t)
	shell.configureGit()
	shell.checkPage("ci.md")
	shell.must("git init -q && git add . && git commit -m first && git update-ref refs/remotes/origin/main HEAD")
	shell.must("sed -i s/mirror/fonts/ policy.hcl && cordonc golden --update")
	for _, step := range regexp.MustCompile(`(?m)^ +- run: (.*)`).FindAllStringSubmatch(readPage(t, "ci.md"), -1) {
		shell.must("GITHUB_STEP_SUMMARY=~/summary; " + step[1])
	}
	shell.must("grep 'can now connect to fonts.example.org' ~/summary")
}
