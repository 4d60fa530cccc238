package host

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/cordonc/cordonc/internal/base/paths"
)

// Kind is the type of a file, as far as sandboxes tell types apart.
type Kind uint8

// The kinds of file.
const (
	Missing Kind = iota
	File
	Dir
	Link
	Socket
	Device
	Pipe
	// Assumed is a path on a host that cannot be inspected. It is taken to
	// exist, and to be whatever the policy needs it to be.
	Assumed
)

func (k Kind) String() string {
	return [...]string{"missing", "file", "directory", "link", "socket", "device", "named pipe", "assumed"}[k]
}

// IsDir reports whether the file may contain others.
func (k Kind) IsDir() bool { return k == Dir || k == Assumed }

// Entry is one name in a directory.
type Entry struct {
	Name string
	Kind Kind
}

// FS is a read-only view of a file system. Paths are absolute, and no method
// follows a link in the last component. It must be safe for concurrent use.
type FS interface {
	// Kind returns Missing, and no error, for a path that does not exist.
	Kind(path string) (Kind, error)
	ReadLink(path string) (string, error)
	// ReadDir lists a directory in any order.
	ReadDir(path string) ([]Entry, error)
	// ReadFile returns the content of a regular file. One of more than limit bytes is an error.
	ReadFile(path string, limit int64) ([]byte, error)
	// Complete reports whether listings show all that exists, so that patterns can be expanded.
	Complete() bool
}

// Disk returns this machine's file system.
func Disk() FS { return disk{} }

type disk struct{}

func (disk) Kind(path string) (Kind, error) {
	info, err := os.Lstat(path)
	switch {
	case err == nil:
		return kindOf(info.Mode()), nil
	case paths.IsMissing(err):
		return Missing, nil
	}
	return Missing, err
}

func (disk) ReadLink(path string) (string, error) { return os.Readlink(path) }

func (disk) ReadFile(path string, limit int64) ([]byte, error) {
	// Opening a FIFO would wait for ever, and opening a device can have effects.
	if info, err := os.Lstat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d bytes", path, limit)
	}
	return content, err
}

func (disk) Complete() bool { return true }

func kindOf(mode fs.FileMode) Kind {
	switch {
	case mode.IsDir():
		return Dir
	case mode&fs.ModeSymlink != 0:
		return Link
	case mode&fs.ModeSocket != 0:
		return Socket
	case mode&fs.ModeDevice != 0:
		return Device
	case mode&fs.ModeNamedPipe != 0:
		return Pipe
	}
	return File
}
