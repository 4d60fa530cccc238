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

// TestNeovim edits a policy with a byte-order mark, CRLF and wide characters, under the settings of docs/editors.md.
func TestNeovim(t *testing.T) {
	nvim, dir := filepath.Join(testenv.Prefix(t, "nvim"), "bin", "nvim"), testenv.Dir(t)
	read := func(name string) string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	for name, text := range map[string]string{
		"init.lua":   regexp.MustCompile("(?s)```lua\n(.*?)```").FindStringSubmatch(read("../../docs/editors.md"))[1],
		"edit.lua":   read("testdata/neovim.lua"),
		"policy.hcl": "\uFEFFread_write=[\"/srv/é😀\", \"~\"]\r\nuse \"./base.hcl\" {}\r\n",
		"base.hcl":   "read_only = [\"/opt/日本😀\"]\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), nvim, "--headless", "-n", "-i", "NONE", "-u", "init.lua", "-l", "edit.lua")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + testenv.Dir(t), "LANG=C.UTF-8"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, wanted := range []string{`marked "~"`, "hover `/srv/é😀`", "write: **allow**", "went to base.hcl", "marked oops", "completed wall_time"} {
		if !strings.Contains(string(output), wanted) {
			t.Errorf("no %q in:\n%s", wanted, output)
		}
	}
	const wanted = "\uFEFF# cordonc:ignore writable-home REASON\r\nread_write = [\"/srv/é😀\", \"~\"]\r\nuse \"./base.hcl\" {}\r\n"
	if saved := read(filepath.Join(dir, "policy.hcl")); saved != wanted {
		t.Errorf("saved %q", saved)
	}
}
