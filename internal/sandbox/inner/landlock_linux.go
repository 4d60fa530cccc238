package inner

import (
	"errors"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// KernelLandlock returns what the running kernel offers.
func KernelLandlock() Landlock {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return min(Landlock(version), landlockLimit)
}

// ruleset returns the rules for the command. Mounts decide access to files;
// these rules enforce only what mounts cannot.
func (l Landlock) ruleset(spec *Spec) (int, error) {
	if spec.OnHost {
		return l.hostRuleset(spec)
	}
	// Execution is allowed under the sandbox's root, which leaves out the stage's
	// binary: "#!/proc/self/exe" would otherwise reach it on the host's writable
	// mount. Any rule about files forbids renames unless it also allows REFER.
	const underRoot = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_REFER
	attr := unix.LandlockRulesetAttr{Handled_access_fs: underRoot, Scoped: l.scopes(spec)}
	rules := map[string]uint64{"/": underRoot}
	if spec.RestrictSockets {
		// The kernel exempts sockets that were made inside the domain.
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
		for _, socket := range spec.Sockets {
			rules[socket] |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
		}
	}
	writing := l.writing()
	if spec.KernelReads {
		// Every open would search up to the root for the right to truncate, which makes reading small files a third slower.
		// The supervisor makes each call that could truncate without the right to write, as it has to before Linux 6.2.
		writing &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if spec.SuperviseWrites {
		attr.Handled_access_fs |= writing | naming
		for _, path := range spec.Unguarded {
			rules[path] |= writing | naming
		}
	}
	if spec.RestrictExecution {
		rules["/"] &^= unix.LANDLOCK_ACCESS_FS_EXECUTE
		for _, path := range spec.Executable {
			rules[path] |= unix.LANDLOCK_ACCESS_FS_EXECUTE
		}
	}
	ruleset, err := newRuleset(attr)
	if err != nil {
		return 0, err
	}
	for path, access := range rules {
		// What is optional may be missing, and a deny may hide a grant.
		if err := allow(ruleset, path, access); err != nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.EACCES) {
			return 0, err
		}
	}
	if spec.SuperviseWrites {
		allowStreams(ruleset, writing)
	}
	return int(ruleset), nil
}

// scopes returns what the command may do only within its own domain.
func (l Landlock) scopes(spec *Spec) (scopes uint64) {
	if l.RestrictsSignals() {
		scopes |= unix.LANDLOCK_SCOPE_SIGNAL
	}
	if l.RestrictsAbstractSockets() && !spec.OpenAbstractSockets {
		scopes |= unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	return scopes
}

// naming is the rights to make and remove names.
const naming = unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
	unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK |
	unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR

// writing returns the rights to change what a file holds.
func (l Landlock) writing() uint64 {
	if l.RestrictsTruncation() {
		return unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	return unix.LANDLOCK_ACCESS_FS_WRITE_FILE
}

// allowStreams keeps /dev/stdout and the like writable, which lead outside the sandbox's root. A pipe needs no rule, and takes none.
func allowStreams(ruleset uintptr, access uint64) {
	for _, fd := range []int{StdinFD, StdoutFD, StderrFD} {
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0); err == nil && flags&unix.O_ACCMODE != unix.O_RDONLY {
			_ = allowOpen(ruleset, fd, access)
		}
	}
}

func newRuleset(attr unix.LandlockRulesetAttr) (uintptr, error) {
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return 0, errno
	}
	return ruleset, nil
}

func allow(ruleset uintptr, path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return allowOpen(ruleset, fd, access)
}

func allowOpen(ruleset uintptr, fd int, access uint64) error {
	rule := unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

// writeRuleset returns rules under which files open for writing only below the given
// mounts. A read-only mount sees to that for all but named pipes.
func writeRuleset(mounts []string) (int, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_REFER}
	ruleset, err := newRuleset(attr)
	if err != nil {
		return 0, err
	}
	allowStreams(ruleset, unix.LANDLOCK_ACCESS_FS_WRITE_FILE)
	for _, path := range mounts {
		err := allow(ruleset, path, unix.LANDLOCK_ACCESS_FS_WRITE_FILE)
		// What the stage cannot reach, the command cannot either.
		unreachable := slices.ContainsFunc([]error{unix.ENOENT, unix.EACCES, unix.ENOTDIR, unix.ELOOP}, func(e error) bool { return errors.Is(err, e) })
		if err != nil && !unreachable {
			return 0, err
		}
	}
	return int(ruleset), allow(ruleset, "/", unix.LANDLOCK_ACCESS_FS_REFER)
}
