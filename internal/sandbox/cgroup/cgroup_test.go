//go:build linux || darwin

package cgroup

import (
	"os"
	"path/filepath"
	"testing"
)

// These tests use a tree of plain files. The runner's tests use the kernel's.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestLocate(t *testing.T) {
	mount := tree(t, map[string]string{
		"cgroup.subtree_control": "memory pids\n", "cgroup.procs": "",
		"app.slice/cgroup.subtree_control": "memory\n", "app.slice/cgroup.procs": "",
		"app.slice/shell.scope/cgroup.subtree_control": "\n",
		"memory/jobs/tasks":                            "",
	})
	for _, c := range []struct {
		name, membership string
		controller       Controller
		want             string
	}{
		{"version 1 wins on a hybrid host", "4:memory:/jobs\n0::/", Memory, "memory/jobs/run"},
		{"version 1, not mounted", "8:pids:/\n0::/", Processes, ""},
		{"the root hands controllers down", "0::/", Processes, "run"},
		{"beside a group that holds processes", "0::/app.slice/shell.scope", Memory, "app.slice/run"},
		{"never further up than the parent", "0::/app.slice/shell.scope", Processes, ""},
		{"no cgroups", "", Memory, ""},
	} {
		group, err := locate(mount, c.membership, c.controller, "run")
		if c.want == "" && err == nil || c.want != "" && group.Dir != filepath.Join(mount, c.want) {
			t.Errorf("%s: got %q, %v; want %q", c.name, group.Dir, err, c.want)
		}
	}
}

func TestVersion2KeepsTheCallersLowerLimit(t *testing.T) {
	for callers, want := range map[string]string{"max\n": "4096", "8192\n": "4096", "1024\n": "1024"} {
		mount := tree(t, map[string]string{
			"cgroup.subtree_control": "memory\n", "cgroup.procs": "",
			"service/memory.max":  callers,
			"run/memory.swap.max": "max\n",
			"run/memory.events":   "low 0\nmax 12\noom 1\noom_kill 1\n",
		})
		group, err := locate(mount, "0::/service", Memory, "run")
		if err == nil {
			err = group.Create(4096)
		}
		if err != nil {
			t.Fatal(err)
		}
		if limit, swap := readText(group.Dir, "memory.max"), readText(group.Dir, "memory.swap.max"); limit != want || swap != "0" {
			t.Errorf("under %q: memory.max is %s and memory.swap.max %s, want %s and 0", callers, limit, swap, want)
		}
		if !group.Exceeded() {
			t.Error("a kill went unnoticed")
		}
	}
}
