package main

import (
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

func TestTutorial(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	testenv.Tool(t, "pre-commit")
	testenv.EachUser(t, func(t *testing.T, user testenv.User) {
		shell := newDocsShellOf(t, user)
		shell.configureGit()
		shell.checkPage("tutorial.md")
	})
}

// TestReadme starts in a repository that has the README's policy, its goldens and the tutorial's hooks.
func TestReadme(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	testenv.Tool(t, "pre-commit")
	const readme = "../README.md"
	shell := newDocsShell(t)
	shell.configureGit()
	shell.save("policy.hcl", fileOnPage(t, readme, "policy.hcl"))
	for _, name := range []string{".cordonc.hcl", ".pre-commit-config.yaml"} {
		shell.save(name, fileOnPage(t, "tutorial.md", name))
	}
	shell.must("git init -q && pre-commit install && cordonc golden --update && git add . && git commit -m first")
	shell.checkPage(readme)
}
