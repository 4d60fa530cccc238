package inner

import (
	"errors"
	"slices"
	"strconv"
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
// these rules enforce only what mounts cannot.
func (l Landlock) ruleset(spec *Spec) (int, error) {
	// Execution is allowed under the sandbox's root, which leaves out the stage's
	// binary: "#!/proc/self/exe" would otherwise reach it on the host's writable
	// mount. Any rule about files forbids renames unless it also allows REFER.
	const underRoot = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_REFER
	attr := unix.LandlockRulesetAttr{Handled_access_fs: underRoot}
	rules := map[string]uint64{"/": underRoot}
	if l.RestrictsAbstractSockets() {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
		if !spec.OpenAbstractSockets {
			attr.Scoped |= unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
		}
	}
	if spec.RestrictSockets {
		// The kernel exempts sockets that were made inside the domain.
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
		for _, socket := range spec.Sockets {
			rules[socket] |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
		}
	}
	if spec.SuperviseNames {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
			unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	}
	if spec.SuperviseUnlink {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_REMOVE_FILE
	}
	if spec.SuperviseOpens {
		attr.Handled_access_fs |= opening
		rules["/"] &^= opening
		for _, path := range spec.Granted {
			rules[path] |= opening
		}
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return 0, errno
	}
	for path, access := range rules {
		// What is optional may be missing, and a deny may hide a grant.
		if err := allow(ruleset, path, access); err != nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.EACCES) {
			return 0, err
		}
	}
	if spec.SuperviseOpens {
		allowStreams(ruleset)
		allowTrees(ruleset, spec.Readable, unix.LANDLOCK_ACCESS_FS_READ_FILE)
		allowTrees(ruleset, spec.Listable, unix.LANDLOCK_ACCESS_FS_READ_DIR)
	}
	return int(ruleset), nil
}

const opening = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR | unix.LANDLOCK_ACCESS_FS_WRITE_FILE

// allowStreams keeps /dev/stdout and the like working. A pipe needs no rule, and takes none.
func allowStreams(ruleset uintptr) {
	for _, fd := range []int{StdinFD, StdoutFD, StderrFD} {
		flags, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
		const read, write = unix.LANDLOCK_ACCESS_FS_READ_FILE, unix.LANDLOCK_ACCESS_FS_WRITE_FILE
		_ = allowOpen(ruleset, fd, [...]uint64{unix.O_RDONLY: read, unix.O_WRONLY: write, unix.O_RDWR: read | write, 3: 0}[flags&unix.O_ACCMODE])
	}
}

// allowTrees passes over a directory that is out of the command's reach, or has just gone.
func allowTrees(ruleset uintptr, paths []string, access uint64) {
	for _, path := range paths {
		if fd, err := PinDirectory(path); err == nil {
			_, _ = allowOpen(ruleset, fd, access), unix.Close(fd)
		}
	}
}

// PinDirectory returns an O_PATH descriptor for a directory whose path has no links.
func PinDirectory(path string) (int, error) {
	return unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
}

func allow(ruleset uintptr, path string, access uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	var info unix.Stat_t
	if unix.Fstat(fd, &info) == nil && info.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &^= unix.LANDLOCK_ACCESS_FS_READ_DIR
	}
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
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return 0, errno
	}
	// /dev/stdout and the like lead outside the sandbox's root.
	for _, fd := range []int{StdinFD, StdoutFD, StderrFD} {
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0); err == nil && flags&unix.O_ACCMODE != unix.O_RDONLY {
			// An unnamed pipe needs no rule, and takes none.
			_ = allow(ruleset, "/proc/self/fd/"+strconv.Itoa(fd), unix.LANDLOCK_ACCESS_FS_WRITE_FILE)
		}
	}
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
