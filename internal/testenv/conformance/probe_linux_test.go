package conformance

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path"
	"syscall"
	"testing"
)

// probeArgument makes the test binary act as the command in a sandbox.
const probeArgument = "conformance-probe"

type action string

// All but the last two leave the tree as they found it.
const (
	read     action = "read"
	list     action = "list"
	write    action = "write"
	dial     action = "connect"
	create   action = "create"
	remove   action = "delete"
	rename   action = "rename"
	moveAway action = "move away"
	destroy  action = "destroy"
)

type attempt struct {
	Action   action
	Path, To string
}

type outcome struct {
	Errno syscall.Errno
	// Content is what was read. Every file holds the path at which it was made.
	Content string
	Names   []string
	// Dir is the directory that was listed, or that the probe entered to make the attempt.
	Dir fileID
}

type fileID struct{ Device, Inode uint64 }

func identify(name string) fileID {
	var stat syscall.Stat_t
	_ = syscall.Stat(name, &stat)
	return fileID{stat.Dev, stat.Ino}
}

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == runnerArgument {
		actAsRunner()
	}
	if len(os.Args) == 2 && os.Args[1] == racerArgument {
		actAsRacer()
	}
	if len(os.Args) != 2 || os.Args[1] != probeArgument {
		os.Exit(m.Run())
	}
	var attempts []attempt
	err := gob.NewDecoder(os.Stdin).Decode(&attempts)
	outcomes := make([]outcome, len(attempts))
	for i, a := range attempts {
		outcomes[i] = a.try()
	}
	if err == nil {
		err = gob.NewEncoder(os.Stdout).Encode(outcomes)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (a attempt) try() (o outcome) {
	var err error
	switch a.Action {
	case read:
		var content []byte
		content, err = os.ReadFile(a.Path)
		o.Content = string(content)
	case list:
		var entries []os.DirEntry
		entries, err = os.ReadDir(a.Path)
		for _, entry := range entries {
			o.Names = append(o.Names, entry.Name())
		}
		o.Dir = identify(a.Path)
	case write:
		err = touch(a.Path, syscall.O_WRONLY)
	case dial:
		// A socket's address is too short for a whole path.
		if err = os.Chdir(path.Dir(a.Path)); err == nil {
			o.Dir, err = identify("."), connect(path.Base(a.Path))
		}
	case create, remove, rename:
		// The way to the directory may lead over the very name that is changed.
		if err = os.Chdir(path.Dir(a.Path)); err == nil {
			o.Dir, err = identify("."), changeName(a.Action, path.Base(a.Path))
		}
	case moveAway:
		err = os.Rename(a.Path, a.To)
	case destroy:
		err = os.RemoveAll(a.Path)
	}
	o.Errno, _ = errors.AsType[syscall.Errno](err)
	return o
}

// changeName creates, deletes or renames a name in the current directory, and undoes that.
func changeName(how action, name string) (err error) {
	// A socket that was deleted could not be put back.
	if info, err := os.Lstat(name); how == remove && err == nil && info.Mode().Type() == os.ModeSocket {
		how = rename
	}
	switch how {
	case create:
		if err = touch(name, syscall.O_WRONLY|syscall.O_CREAT|syscall.O_EXCL); err == nil {
			must(syscall.Unlink(name))
		}
	case remove:
		content, _ := os.ReadFile(name)
		target, notLink := os.Readlink(name)
		if err = syscall.Unlink(name); err == nil && notLink == nil {
			must(os.Symlink(target, name))
		} else if err == nil {
			must(os.WriteFile(name, content, 0o644))
		}
	default:
		if err = syscall.Rename(name, name+"~"); err == nil {
			must(syscall.Rename(name+"~", name))
		}
	}
	return err
}

func connect(name string) error {
	fd, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	must(err)
	defer syscall.Close(fd)
	return syscall.Connect(fd, &syscall.SockaddrUnix{Name: name})
}

func touch(name string, flags int) error {
	fd, err := syscall.Open(name, flags, 0o644)
	if err != nil {
		return err
	}
	return syscall.Close(fd)
}

// must ends the probe if it cannot undo what it did.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
