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

// TestReviewPage plays the pull request: it commits the page's first two files, saves the third, and types the commands.
func TestReviewPage(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "git")
	const name = "../../docs/review.md"
	page, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(testenv.Dir(t), "project")
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	typed := func(command string) string {
		shell := exec.Command("sh", "-c", command)
		shell.Dir, shell.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(dir)}
		output, _ := shell.CombinedOutput()
		return strings.ReplaceAll(string(output), filepath.Dir(dir), "/home/user")
	}
	for i, file := range regexp.MustCompile("(?s)```hcl\n# (\\S+)\n(.*?)```").FindAllSubmatch(page, 3) {
		if i == 2 {
			typed("git init -q && git add . && git -c user.name=test -c user.email=test@example.org commit -qm first")
		}
		if err := os.WriteFile(filepath.Join(dir, string(file[1])), file[2], 0o644); err != nil {
			t.Fatal(err)
		}
	}
	shown := string(regexp.MustCompile("(?s)```console\n(.*?)```").FindSubmatch(page)[1])
	var session strings.Builder
	for line := range strings.Lines(shown) {
		if command, isTyped := strings.CutPrefix(line, "$ "); isTyped {
			session.WriteString(line + typed(command))
		}
	}
	testenv.Generated(t, name, strings.Replace(string(page), shown, session.String(), 1))
}
