package nofollow

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// open takes one name at a time, since openat2 needs Linux 5.6.
func open(path string) (*os.File, error) {
	fd, err := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	names := strings.Split(filepath.Clean(path), "/")[1:]
	for i, name := range names {
		flags := unix.O_PATH
		if i == len(names)-1 {
			flags = unix.O_RDONLY | unix.O_NONBLOCK | unix.O_NOCTTY
		}
		// With O_PATH a link itself is opened, and the next name is not found in it.
		next, err := unix.Openat(fd, name, flags|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		var info unix.Stat_t
		if err != nil && unix.Fstat(fd, &info) == nil && info.Mode&unix.S_IFMT == unix.S_IFLNK {
			err = unix.ELOOP
		}
		_ = unix.Close(fd)
		if fd = next; err != nil {
			return nil, err
		}
	}
	return os.NewFile(uintptr(fd), path), nil
}
