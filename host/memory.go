package host

import (
	"io/fs"
	"path"
	"strings"
)

// memory is a file system without a disk.
type memory struct {
	kinds    map[string]Kind
	targets  map[string]string
	children map[string][]Entry
	// assume makes every path that is not listed Assumed rather than Missing.
	assume bool
}

// NewMemory builds a file system from lines in the manner of "ls -F":
// "/dir/", "/file", "/socket=", "/device%" and "/link -> target". Parents are implied.
func NewMemory(lines ...string) FS { return newMemory(lines...) }

func newMemory(lines ...string) *memory {
	m := &memory{kinds: map[string]Kind{"/": Dir}, targets: map[string]string{}, children: map[string][]Entry{}}
	suffixes := map[byte]Kind{'/': Dir, '=': Socket, '%': Device}
	for _, line := range lines {
		if name, target, isLink := strings.Cut(line, " -> "); isLink {
			m.targets[name] = target
			m.add(name, Link)
		} else if kind, marked := suffixes[line[len(line)-1]]; marked {
			m.add(line[:len(line)-1], kind)
		} else {
			m.add(line, File)
		}
	}
	return m
}

func (m *memory) add(name string, kind Kind) {
	if name == "" || m.kinds[name] != Missing {
		return
	}
	parent := path.Dir(name)
	m.add(parent, Dir)
	m.kinds[name] = kind
	m.children[parent] = append(m.children[parent], Entry{Name: path.Base(name), Kind: kind})
}

func (m *memory) Kind(name string) (Kind, error) {
	if kind, listed := m.kinds[name]; listed || !m.assume {
		return kind, nil
	}
	return Assumed, nil
}

func (m *memory) ReadLink(name string) (string, error) {
	if m.kinds[name] != Link {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	return m.targets[name], nil
}

func (m *memory) ReadDir(name string) ([]Entry, error) { return m.children[name], nil }

// ReadFile finds every file empty.
func (m *memory) ReadFile(name string, _ int64) ([]byte, error) {
	if m.kinds[name] != File {
		return nil, &fs.PathError{Op: "read", Path: name, Err: fs.ErrNotExist}
	}
	return nil, nil
}

func (m *memory) Complete() bool { return !m.assume }
