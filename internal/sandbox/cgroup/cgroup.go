//go:build linux || darwin

// Package cgroup limits the memory, the processor time and the number of processes of a
// process tree, with whichever version of control groups has each controller.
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

var allControllers = []Controller{Memory, Processes, CPU}

// limitFile is the controller's file on version 2.
func (c Controller) limitFile() string { return string(c) + ".max" }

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

// Create makes the group and sets its limit. Limits of the group that the command leaves for it still apply.
func (g Group) Create(limit uint64) error {
	if err := os.Mkdir(g.Dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := g.inheritOtherLimits(); err != nil {
		return err
	}
	if inherited, limited := limitOf(g.sibling, g.controller); limited {
		limit = min(limit, inherited)
	}
	file := g.controller.limitFile()
	switch {
	case g.controller == Processes:
		const mostPIDs = 1 << 22 // the kernel refuses more
		return g.set(file, min(limit, mostPIDs))
	case g.controller == CPU && g.unified:
		return g.set(file, limit)
	case g.controller == CPU:
		// Version 1 refuses a quota above that of an enclosing group, whose lower quota then applies.
		if err := g.set("cpu.cfs_quota_us", limit); !errors.Is(err, syscall.EINVAL) || limit < leastQuota || limit > mostQuota {
			return err
		}
		return nil
	case !g.unified:
		file = "memory.limit_in_bytes"
	}
	if err := g.set(file, limit); err != nil {
		return err
	}
	return g.forbidSwap(limit)
}

// inheritOtherLimits copies the caller's limits for the controllers that the group has but does not limit yet.
// On version 2 a process is in one group for all controllers, so a limit on processes alone would lift the caller's on memory.
func (g Group) inheritOtherLimits() error {
	for _, c := range allControllers {
		if inherited, limited := limitOf(g.sibling, c); limited && strings.HasPrefix(readText(g.Dir, c.limitFile()), "max") {
			if err := g.set(c.limitFile(), inherited); err != nil {
				return err
			}
		}
	}
	return nil
}

// limitOf returns the limit that a group of version 2 has. There is none if dir is "".
func limitOf(dir string, c Controller) (limit uint64, limited bool) {
	if dir == "" {
		return 0, false
	}
	// Only cpu.max has a second number, its period. "max" is no limit.
	var period uint64
	count, _ := fmt.Sscan(readText(dir, c.limitFile()), &limit, &period)
	if period > 0 {
		limit = max(limit*cpuPeriod/period, leastQuota)
	}
	return limit, count > 0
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
