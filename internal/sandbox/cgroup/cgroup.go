//go:build linux || darwin

// Package cgroup limits the memory, the processor time and the number of processes of a
// process tree, with whichever version of control groups holds each controller.
//
// It never changes a group that it did not make or ask for. On version 2 it needs
// a group that already hands the controller down and that the caller may write:
// the caller's own, its parent, or a [Scope] from the user's systemd manager.
// On version 1 it needs to write the caller's own, which takes root.
package cgroup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Controller is a resource that a group can limit.
type Controller string

// The controllers in use.
const (
	Memory    Controller = "memory"
	Processes Controller = "pids"
	// CPU is limited in microseconds out of every [cpuPeriod].
	CPU Controller = "cpu"
)

// These are in microseconds. cpuPeriod is what each new group has, and the others bound the quotas that the kernel takes.
const (
	cpuPeriod             = 100_000
	leastQuota, mostQuota = 1000, 1<<44 - 1
)

// Group is a control group of one run, which may not exist yet. On version 2,
// two groups of one name are the same directory.
type Group struct {
	Dir string
	// Scoped is true if the group goes away with its [Scope].
	Scoped     bool
	controller Controller
	unified    bool
	// sibling is the caller's group, if the new one does not lie inside it.
	sibling string
}

// Create makes the group and sets its limit.
func (g Group) Create(limit uint64) error {
	if err := os.Mkdir(g.Dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if g.controller == CPU {
		return g.setQuota(limit)
	}
	file := string(g.controller) + ".max"
	if g.controller == Memory && !g.unified {
		file = "memory.limit_in_bytes"
	}
	// Leaving the caller's group must not lift that group's limit.
	if g.sibling != "" {
		if inherited, err := strconv.ParseUint(readText(g.sibling, file), 10, 64); err == nil {
			limit = min(limit, inherited)
		}
	}
	if g.controller == Processes {
		const mostPIDs = 1 << 22 // the kernel refuses more
		return g.set(file, min(limit, mostPIDs))
	}
	if err := g.set(file, limit); err != nil {
		return err
	}
	return g.forbidSwap(limit)
}

func (g Group) setQuota(quota uint64) error {
	if !g.unified {
		// Version 1 refuses a quota above that of an enclosing group, which then holds the command to less.
		if err := g.set("cpu.cfs_quota_us", quota); !errors.Is(err, syscall.EINVAL) || quota < leastQuota || quota > mostQuota {
			return err
		}
		return nil
	}
	var inherited, period uint64
	if _, err := fmt.Sscan(readText(g.sibling, "cpu.max"), &inherited, &period); g.sibling != "" && err == nil && period > 0 {
		quota = min(quota, max(inherited*cpuPeriod/period, leastQuota))
	}
	return g.set("cpu.max", quota)
}

// forbidSwap keeps the group from outgrowing its limit on disk.
func (g Group) forbidSwap(limit uint64) error {
	file, value := "memory.memsw.limit_in_bytes", limit
	if g.unified {
		file, value = "memory.swap.max", 0
	}
	if _, err := os.Stat(filepath.Join(g.Dir, file)); err == nil {
		return g.set(file, value)
	}
	if g.unified {
		return nil // this kernel has no swap
	}
	return g.set("memory.swappiness", 0)
}

func (g Group) set(file string, value uint64) error {
	return os.WriteFile(filepath.Join(g.Dir, file), strconv.AppendUint(nil, value, 10), 0o644)
}

// OpenProcs opens the file to which a process with one thread writes "0" to join the group.
func (g Group) OpenProcs() (*os.File, error) {
	// Moving a thread takes no global lock, which saves milliseconds.
	file := "tasks"
	if g.unified {
		file = "cgroup.procs"
	}
	return os.OpenFile(filepath.Join(g.Dir, file), os.O_WRONLY, 0)
}

// Exceeded reports whether the limit has killed a process or refused a new one.
func (g Group) Exceeded() bool {
	if g.controller == CPU {
		return false // it only slows the command down
	}
	file, key := "pids.events", "max"
	if g.controller == Memory {
		file, key = "memory.oom_control", "oom_kill"
		if g.unified {
			file = "memory.events"
		}
	}
	for line := range strings.SplitSeq(readText(g.Dir, file), "\n") {
		if count, ok := strings.CutPrefix(line, key+" "); ok {
			return count != "0"
		}
	}
	return false
}

// readText gives "" for a file that cannot be read.
func readText(dir, file string) string {
	text, _ := os.ReadFile(filepath.Join(dir, file))
	return strings.TrimSpace(string(text))
}

func unavailable(c Controller, format string, args ...any) error {
	return fmt.Errorf("no %s cgroup can be made: %s", c, fmt.Sprintf(format, args...))
}
