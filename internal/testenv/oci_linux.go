package testenv

import (
	"errors"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"
)

// HasMountSetattr reports whether the kernel can make a tree of mounts read-only in one call (Linux 5.12).
func HasMountSetattr() bool {
	return !errors.Is(unix.MountSetattr(-1, "", 0, &unix.MountAttr{}), unix.ENOSYS)
}

// OCIRuntime returns the path of the runtime that run would choose: runc, or crun if there is no runc.
func OCIRuntime(t testing.TB) string {
	t.Helper()
	if !HasMountSetattr() {
		Unavailable(t, "an OCI runtime needs Linux 5.12")
	}
	if _, err := exec.LookPath("runc"); err != nil {
		if crun, err := exec.LookPath("crun"); err == nil {
			return crun
		}
	}
	return Tool(t, "runc")
}
