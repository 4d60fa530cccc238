package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc/internal/testenv"
)

func TestRunningPage(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	page, err := os.ReadFile("../../docs/running.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```hcl\n(.*?)```\n\n```console\n(.*?)```").FindStringSubmatch(string(page))
	dir := testenv.Dir(t)
	if err := os.WriteFile(filepath.Join(dir, "policy.hcl"), []byte(blocks[1]), 0o644); err != nil {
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
