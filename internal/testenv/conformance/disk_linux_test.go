package conformance

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path"
	"path/filepath"

	"github.com/cordonc/cordonc/host"
)

// make puts the file on disk. A socket listens until it is closed.
func (n node) make() (socket io.Closer, err error) {
	switch n.kind {
	case host.Dir:
		return nil, os.Mkdir(n.path, 0o755)
	case host.Link:
		return nil, os.Symlink(n.target, n.path)
	case host.File:
		return nil, os.WriteFile(n.path, []byte(n.path), 0o644)
	}
	dir, err := os.Open(path.Dir(n.path))
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), path.Base(n.path))})
	if err == nil {
		listener.SetUnlinkOnClose(false)
	}
	return listener, errors.Join(err, dir.Close())
}

// snapshot is a tree of the host, by path.
type snapshot map[string]file

type file struct {
	kind host.Kind
	// content is a file's text, and target a link's.
	content, target string
	// id is set for a directory.
	id fileID
}

func takeSnapshot(root string) (snapshot, error) {
	files := snapshot{}
	return files, filepath.WalkDir(root, func(name string, entry os.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir():
			files[name] = file{kind: host.Dir, id: identify(name)}
		case entry.Type()&os.ModeSocket != 0:
			files[name] = file{kind: host.Socket}
		case entry.Type()&os.ModeSymlink != 0:
			target, err := os.Readlink(name)
			files[name] = file{kind: host.Link, target: target}
			return err
		default:
			content, err := os.ReadFile(name)
			files[name] = file{kind: host.File, content: string(content)}
			return err
		}
		return err
	})
}

func (s snapshot) holds(dir fileID) bool {
	for _, file := range s {
		if file.id == dir {
			return true
		}
	}
	return false
}

// nameIn returns the name that a file has in another snapshot, if it has stayed in its directory, which may have moved.
func (s snapshot) nameIn(other snapshot, name string) string {
	dir := s[path.Dir(name)]
	for moved, file := range other {
		if file.kind == host.Dir && file.id == dir.id {
			return path.Join(moved, path.Base(name))
		}
	}
	return name
}

func (s snapshot) inMemory() host.FS {
	var lines []string
	for name, file := range s {
		lines = append(lines, node{name, file.kind, file.target}.String())
	}
	return host.NewMemory(lines...)
}
