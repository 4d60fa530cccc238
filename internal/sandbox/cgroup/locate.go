//go:build linux || darwin

package cgroup

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const mountPoint = "/sys/fs/cgroup"

// Locate returns the place for a group of this name, or says why this machine offers none.
func Locate(c Controller, name string) (Group, error) {
	return locate(mountPoint, readText("/proc/self", "cgroup"), c, name)
}

// locate takes the cgroup mount and the text of /proc/self/cgroup.
func locate(mount, membership string, c Controller, name string) (Group, error) {
	var unified string
	for line := range strings.SplitSeq(membership, "\n") {
		_, line, _ = strings.Cut(line, ":")
		controllers, path, ok := strings.Cut(line, ":")
		switch {
		case slices.Contains(strings.Split(controllers, ","), string(c)):
			own := filepath.Join(mount, controllers, path)
			if unix.Access(own, unix.W_OK) != nil {
				return Group{}, unavailable(c, "%s is not writable", own)
			}
			return Group{Dir: filepath.Join(own, name), controller: c}, nil
		case ok && controllers == "":
			unified = filepath.Join(mount, path)
		}
	}
	if unified == "" {
		return Group{}, unavailable(c, "this system has no such controller")
	}
	if delegates(unified, c) {
		return Group{Dir: filepath.Join(unified, name), controller: c, unified: true}, nil
	}
	// A group that has processes cannot hand a controller down, unless it is the root.
	if parent := filepath.Dir(unified); unified != mount && delegates(parent, c) {
		return Group{Dir: filepath.Join(parent, name), controller: c, unified: true, sibling: unified}, nil
	}
	return Group{}, unavailable(c, "neither %s nor its parent delegates it to this user", unified)
}

func delegates(dir string, c Controller) bool {
	return slices.Contains(strings.Fields(readText(dir, "cgroup.subtree_control")), string(c)) &&
		unix.Access(dir, unix.W_OK) == nil && unix.Access(filepath.Join(dir, "cgroup.procs"), unix.W_OK) == nil
}
