//go:build linux || darwin

package run

import (
	"strings"
	"testing"
)

func TestDiagnose(t *testing.T) {
	const apparmor = "/proc/sys/kernel/apparmor_restrict_unprivileged_userns"
	for _, c := range []struct {
		output, file, text, cause, remedy string
	}{
		{"bwrap: setting up uid map: Permission denied", apparmor, "1", "Ubuntu 24.04", "userns,"},
		{"bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", apparmor, "1", "AppArmor", "sysctl"},
		{"bwrap: No permissions to create new namespace", "/proc/sys/kernel/unprivileged_userns_clone", "0", "switched off", "unprivileged_userns_clone=1"},
		{"bwrap: Creating new namespace failed: Operation not permitted", "/.dockerenv", "", "container", "seccomp=unconfined"},
		{"bwrap: Can't mount proc on /newroot/proc: Operation not permitted", "", "", "fresh /proc", "systempaths=unconfined"},
		{"bwrap: Can't mount proc on /newroot/proc: Operation not permitted", "/run/.containerenv", "", "fresh /proc", "with --security-opt unmask=ALL"},
		{`level=error msg="mounting \"tmpfs\" to rootfs at \"/dev\" caused: mount through procfd: invalid argument"`, "", "", "too old", "runc 1.1"},
		{"bwrap: Unknown option --size", "", "", "no --size option", "newer bubblewrap"},
		{"bwrap: Can't find source path /gone: No such file or directory", apparmor, "1", "/gone", ""},
	} {
		cause, remedy := diagnose(c.output, func(path string) (string, bool) {
			if path == c.file {
				return c.text, true
			}
			return "", false
		})
		if !strings.Contains(cause, c.cause) || !strings.Contains(remedy, c.remedy) {
			t.Errorf("%s\ngot %q and %q, want %q and %q", c.output, cause, remedy, c.cause, c.remedy)
		}
	}
}
