//go:build linux || darwin

package cgroup

import (
	"os"
	"path/filepath"
	"syscall"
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

func TestVersion2KeepsTheCallersOtherLimits(t *testing.T) {
	mount := tree(t, map[string]string{
		"cgroup.subtree_control": "cpu memory pids\n", "cgroup.procs": "",
		"service/memory.max": "1024\n", "service/pids.max": "50\n", "service/cpu.max": "100000 200000\n",
		"run/memory.max": "max\n", "run/pids.max": "max\n", "run/cpu.max": "max 100000\n",
	})
	for _, step := range []struct {
		controller Controller
		limit      uint64
		want       [3]string
	}{
		{Processes, 10, [3]string{"1024", "10", "50000"}},
		{CPU, 20_000, [3]string{"1024", "10", "20000"}},
	} {
		group, err := locate(mount, "0::/service", step.controller, "run")
		if err == nil {
			err = group.Create(step.limit)
		}
		if got := [3]string{readText(group.Dir, "memory.max"), readText(group.Dir, "pids.max"), readText(group.Dir, "cpu.max")}; err != nil || got != step.want {
			t.Errorf("after limiting %s: got %q and %v, want %q", step.controller, got, err, step.want)
		}
	}
}

// An earlier command could have left a pipe there, and reading that would block for ever.
func TestNoLimitIsReadFromTheWorkingDirectory(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := syscall.Mkfifo("cpu.max", 0o600); err != nil {
		t.Fatal(err)
	}
	group, err := locate(tree(t, map[string]string{"cgroup.subtree_control": "cpu\n", "cgroup.procs": ""}), "0::/", CPU, "run")
	if err == nil {
		err = group.Create(20_000)
	}
	if got := readText(group.Dir, "cpu.max"); err != nil || got != "20000" {
		t.Errorf("got %q and %v", got, err)
	}
}
