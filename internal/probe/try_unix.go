//go:build unix

package probe

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// Try makes the attempt in this process.
func (a Attempt) Try() Result {
	var file unix.Stat_t
	err := unix.Stat(a.Path, &file)
	flags, permission := unix.O_RDONLY, uint32(unix.R_OK)
	if a.Op == Write {
		flags, permission = unix.O_WRONLY, unix.W_OK
	}
	switch kind := file.Mode & unix.S_IFMT; {
	case err != nil || a.Op == Find:
	case kind == unix.S_IFREG || kind == unix.S_IFDIR && a.Op == Read:
		var fd int
		if fd, err = unix.Open(a.Path, flags|unix.O_NONBLOCK|unix.O_CLOEXEC, 0); err == nil {
			err = unix.Close(fd)
		}
	default:
		err = unix.Access(a.Path, permission)
	}
	if err != nil {
		return ""
	}
	return Result(fmt.Sprint(file.Dev, file.Ino))
}
