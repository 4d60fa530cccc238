package inner

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"
)

// KernelLandlock returns what the running kernel offers.
func KernelLandlock() Landlock {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return Landlock(version)
}

// ruleset returns the rules for the command. Mounts decide access to files;
// these rules hold only what mounts cannot.
func (l Landlock) ruleset(spec *Spec) (int, error) {
	// Execution is allowed under the sandbox's root, which leaves out the stage's
	// binary: "#!/proc/self/exe" would otherwise reach it on the host's writable
	// mount. Any rule about files forbids renames unless it also allows REFER.
	const underRoot = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_REFER
	attr := unix.LandlockRulesetAttr{Handled_access_fs: underRoot}
	rules := map[string]uint64{"/": underRoot}
	if l.HoldsAbstractSockets() {
		attr.Scoped = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	if spec.HoldSockets {
		// The kernel exempts sockets that were made inside the domain.
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
		for _, socket := range spec.Sockets {
			rules[socket] |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
		}
	}
	if spec.WithholdNames {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
			unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	}
	if spec.WithholdUnlink {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_REMOVE_FILE
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return 0, errno
	}
	for path, access := range rules {
		// An optional socket may be missing.
		if err := allow(ruleset, path, access); err != nil && !errors.Is(err, unix.ENOENT) {
			return 0, err
		}
	}
	return int(ruleset), nil
}

func allow(ruleset uintptr, path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
