package supervise

import (
	"errors"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// pathFD is an O_PATH descriptor of a host file, opened without following symbolic links.
//
// It avoids a time-of-check race: if the command replaces a/ with a link, the path a/b
// leads to another file, but the descriptor still refers to the one that was checked.
type pathFD int

// openPathFD fails if the path does not name a file, or no longer does once the file is open.
func openPathFD(hostPath string) (pathFD, error) {
	const flags = unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC
	fd, err := unix.Openat2(unix.AT_FDCWD, hostPath, &unix.OpenHow{Flags: flags, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) {
		// Before Linux 5.6, or under a container's syscall filter.
		fd, err = unix.Open(hostPath, flags, 0)
	}
	if err != nil {
		return 0, err
	}
	file := pathFD(fd)
	// The kernel spells the whole path between two renames, in any case if the file system ignores that.
	if now, err := os.Readlink(file.link()); err == nil && !strings.EqualFold(now, hostPath) {
		file.close()
		return 0, unix.ENOENT
	}
	return file, nil
}

// link leads to the file wherever it has gone since.
func (s pathFD) link() string { return "/proc/self/fd/" + strconv.Itoa(int(s)) }

func (s pathFD) close() { _ = unix.Close(int(s)) }
