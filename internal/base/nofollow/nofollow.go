// Package nofollow reads and writes files in places that a sandboxed command can write, even while it runs.
package nofollow

import (
	"errors"
	"io"
	"io/fs"
	"syscall"
)

var (
	errLink       = errors.New("it is a link, or lies behind one")
	errNotRegular = errors.New("it is not a regular file")
)

// Read returns at most limit bytes of the regular file at an absolute path in which no name is a link.
// It never waits for a pipe's writer.
func Read(path string, limit int64) ([]byte, error) {
	file, err := open(path)
	if errors.Is(err, syscall.ELOOP) {
		err = errLink
	}
	if err != nil {
		return nil, &fs.PathError{Op: "read", Path: path, Err: err}
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: path, Err: errNotRegular}
	}
	return io.ReadAll(io.LimitReader(file, limit))
}
