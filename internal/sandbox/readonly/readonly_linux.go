// Package readonly opens a file again on a read-only mount of its own. Whoever
// has the result can read and seek, but cannot change the file or its mode,
// even by opening it again through /proc.
//
// Making a mount takes a user namespace, which only a new process can enter.
// That process is the program's own binary, taken over by this package's init.
package readonly

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/reexec"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
)

// The helper has the file as its input, and answers on its output, a socket.
const fileFD, socketFD = 0, 1

func init() {
	reexec.ReadOnlyMount.Main(func() (status int) {
		if sendReopened() != nil {
			return 1
		}
		return 0
	})
}

// Reopen needs Linux 5.12, and a file that the caller can reach by its name. The result has its own offset.
func Reopen(file *os.File) (*os.File, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(ends[0])
	socket := os.NewFile(uintptr(ends[1]), "socket")
	defer socket.Close()

	helper := exec.Command("/proc/self/exe")
	helper.Env, helper.Stdin, helper.Stdout = append(os.Environ(), reexec.ReadOnlyMount.Env()), file, socket
	if uid := os.Geteuid(); uid != 0 {
		helper.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: uid, Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
	}
	if err := helper.Run(); err != nil {
		return nil, err
	}

	_, fds, err := inner.ReceiveFiles(ends[0], make([]byte, 1), 1)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fds[0]), file.Name()), nil
}

func sendReopened() error {
	// The descriptor's own mount belongs to another namespace, and cannot be copied.
	path, err := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", fileFD))
	if err != nil {
		return err
	}
	mount, err := unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE)
	if err != nil {
		return err
	}
	var given, found unix.Stat_t
	if unix.Fstat(fileFD, &given) != nil || unix.Fstat(mount, &found) != nil || given.Dev != found.Dev || given.Ino != found.Ino {
		return errors.New("another file has its name")
	}
	if err := unix.MountSetattr(mount, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOEXEC}); err != nil {
		return err
	}
	fd, err := unix.Open(fmt.Sprintf("/proc/self/fd/%d", mount), unix.O_RDONLY, 0)
	if err != nil {
		return err
	}
	return unix.Sendmsg(socketFD, []byte{0}, unix.UnixRights(fd), nil, 0)
}
