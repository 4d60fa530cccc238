//go:build linux || darwin

package nofollow

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"

	"golang.org/x/sys/unix"
)

// Create makes a private file, and the directories above it, at an absolute path in which no name is a link.
// It leaves alone a file that is there already.
func Create(name string, content []byte) error {
	return inParent(name, func(dir int, base string) error { return ignoring(fs.ErrExist, create(dir, base, content)) })
}

// Replace is like [Create], but takes the place of what is there, in one step. With no content, it removes that.
func Replace(name string, content []byte) error {
	return inParent(name, func(dir int, base string) error {
		if len(content) == 0 {
			return ignoring(fs.ErrNotExist, unix.Unlinkat(dir, base, 0))
		}
		temporary := "." + rand.Text()
		err := create(dir, temporary, content)
		if err == nil {
			err = unix.Renameat(dir, temporary, dir, base)
		}
		if err != nil {
			_ = unix.Unlinkat(dir, temporary, 0) // The first error says more.
		}
		return err
	})
}

func create(dir int, base string, content []byte) error {
	fd, err := unix.Openat(dir, base, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), base)
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// inParent calls act with the directory of a path, which it makes if it is missing, and the path's last name.
func inParent(name string, act func(dir int, base string) error) error {
	parent := path.Dir(name)
	dir, err := open(parent)
	if errors.Is(err, fs.ErrNotExist) {
		if err := inParent(parent, func(dir int, base string) error { return ignoring(fs.ErrExist, unix.Mkdirat(dir, base, 0o700)) }); err != nil {
			return err
		}
		dir, err = open(parent)
	}
	if err == nil {
		defer dir.Close()
		err = act(int(dir.Fd()), path.Base(name))
	} else if errors.Is(err, unix.ELOOP) {
		err = errLink
	}
	if err != nil {
		return &fs.PathError{Op: "write", Path: name, Err: err}
	}
	return nil
}

func ignoring(harmless, err error) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}
