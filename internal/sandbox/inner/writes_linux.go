package inner

import (
	"errors"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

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
