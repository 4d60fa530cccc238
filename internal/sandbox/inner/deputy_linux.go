package inner

import (
	"encoding/binary"
	"path"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ProcessEntry splits a path of the form /proc/ID/ENTRY or /proc/ID/task/THREAD/ENTRY. The id is 0 for any other.
func ProcessEntry(name string) (id int, entry string) {
	rest, inProc := strings.CutPrefix(name, "/proc/")
	digits, entry, _ := strings.Cut(rest, "/")
	id, err := strconv.Atoi(digits)
	if !inProc || err != nil {
		return 0, ""
	}
	if rest, inTask := strings.CutPrefix(entry, "task/"); inTask {
		_, entry, _ = strings.Cut(rest, "/")
	}
	return id, entry
}

// publicEntries are those of a process that any other may read. The stage would be let open all of its own.
var publicEntries = []string{
	"", "cgroup", "cmdline", "comm", "cpuset", "gid_map", "limits", "loginuid", "mountinfo", "mounts", "net", "oom_adj", "oom_score",
	"oom_score_adj", "sched", "schedstat", "sessionid", "setgroups", "stat", "statm", "status", "task", "uid_map", "wchan",
}

// openForCommand serves [StageClient.Open]. It never waits, since the stage serves one request at a time.
func openForCommand(name string, flags int) (fd int, err error) {
	if flags&unix.O_PATH != 0 {
		fd, err = followLink(name)
	} else {
		const passed = unix.O_ACCMODE | unix.O_APPEND | unix.O_DIRECTORY | unix.O_EXCL | unix.O_SYNC | unix.O_DIRECT | unix.O_NOATIME
		how := unix.OpenHow{Flags: uint64(flags&passed | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS}
		fd, err = unix.Openat2(unix.AT_FDCWD, name, &how)
	}
	if err != nil {
		return -1, err
	}
	// Each of the stage's threads has a directory. This comes after the open, so that no thread can start in between.
	id, entry := ProcessEntry(name)
	top, _, _ := strings.Cut(entry, "/")
	if id != 0 && unix.Tgkill(unix.Getpid(), id, 0) == nil && (flags&unix.O_ACCMODE != unix.O_RDONLY || !slices.Contains(publicEntries, top)) {
		_ = unix.Close(fd)
		return -1, unix.EACCES
	}
	if flags&(unix.O_PATH|unix.O_NONBLOCK) == 0 {
		_ = unix.SetNonblock(fd, false)
	}
	return fd, nil
}

func followLink(name string) (int, error) {
	dir, err := unix.Openat2(unix.AT_FDCWD, path.Dir(name), &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return -1, err
	}
	defer unix.Close(dir)
	return unix.Openat(dir, path.Base(name), unix.O_PATH|unix.O_CLOEXEC, 0)
}

// bindForCommand serves [StageClient.Bind].
func bindForCommand(socket, dir int, address []byte, umask int) error {
	if err := unix.Fchdir(dir); err != nil {
		return err
	}
	unix.Umask(umask)
	if _, _, errno := unix.Syscall(unix.SYS_BIND, uintptr(socket), uintptr(unsafe.Pointer(&address[0])), uintptr(len(address))); errno != 0 {
		return errno
	}
	return nil
}

// SocketPath returns the path in a raw socket address, or "" if it has none.
func SocketPath(address []byte) string {
	if len(address) < 2 || binary.NativeEndian.Uint16(address) != unix.AF_UNIX {
		return ""
	}
	return unix.ByteSliceToString(address[2:])
}
