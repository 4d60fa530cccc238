package paths

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// IsLink reports whether a file on this machine is a symbolic link.
func IsLink(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode()&os.ModeSymlink != 0
}

// Real returns the name of a file on this machine without links, or name itself if there is no such file.
func Real(name string) string {
	if target, err := filepath.EvalSymlinks(name); err == nil {
		return target
	}
	return name
}

// RealAbs is [Real] for the file's absolute path.
func RealAbs(name string) string {
	name, _ = filepath.Abs(name)
	return Real(name)
}

// IsMissing reports whether err says that a path, or a directory above it, does not exist.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
