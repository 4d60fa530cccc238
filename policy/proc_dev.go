package policy

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/paths"
)

// Where a Linux sandbox has file systems of its own.
const (
	procDir = "/proc"
	devDir  = "/dev"
)

// standardDevices are the names in a fresh /dev, as bwrap and OCI runtimes both make it.
var standardDevices = []string{"fd", "full", "null", "ptmx", "pts", "random", "stderr", "stdin", "stdout", "tty", "urandom", "zero"}

// topName returns the first name that path has below dir, or "".
func topName(path, dir string) string {
	if !paths.Within(path, dir) || path == dir {
		return ""
	}
	name, _, _ := strings.Cut(path[len(dir)+1:], "/")
	return name
}

func isStandardDevice(path string) bool {
	return slices.Contains(standardDevices, topName(path, devDir))
}

// isProcessEntry reports whether path lies in the part of /proc that differs from one process to the next.
func isProcessEntry(path string) bool {
	name := topName(path, procDir)
	return name == "self" || name == "thread-self" || name == "net" || name == "mounts" || name != "" && '0' <= name[0] && name[0] <= '9'
}
