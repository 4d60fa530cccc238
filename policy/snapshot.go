package policy

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/memo"
)

// Snapshot returns a file system that asks files each question once, and that remembers where each path leads.
// It never sees a later change, so it suits one pass over some policies, and not a sandbox that is running.
// Callers share the listings and contents that it returns, and must not change them.
func Snapshot(files host.FS) host.FS {
	if _, is := files.(*snapshot); is {
		return files
	}
	return &snapshot{FS: files}
}

type snapshot struct {
	host.FS
	kinds     memo.Map[string, host.Kind]
	links     memo.Map[string, string]
	listings  memo.Map[string, []host.Entry]
	contents  memo.Map[limitedRead, []byte]
	locations memo.Map[systemPath, location]
}

type limitedRead struct {
	path  string
	limit int64
}

// systemPath has the system because only on Linux does a path stop at /proc/self.
type systemPath struct {
	system host.OS
	path   string
}

func (s *snapshot) Kind(path string) (host.Kind, error) {
	return s.kinds.Get(path, func() (host.Kind, error) { return s.FS.Kind(path) })
}

func (s *snapshot) ReadLink(path string) (string, error) {
	return s.links.Get(path, func() (string, error) { return s.FS.ReadLink(path) })
}

// ReadDir sorts, which makes that quick for each caller that needs an order.
func (s *snapshot) ReadDir(path string) ([]host.Entry, error) {
	return s.listings.Get(path, func() ([]host.Entry, error) {
		entries, err := s.FS.ReadDir(path)
		entries = slices.Clone(entries)
		slices.SortFunc(entries, func(a, b host.Entry) int { return strings.Compare(a.Name, b.Name) })
		return entries, err
	})
}

func (s *snapshot) ReadFile(path string, limit int64) ([]byte, error) {
	return s.contents.Get(limitedRead{path, limit}, func() ([]byte, error) { return s.FS.ReadFile(path, limit) })
}
