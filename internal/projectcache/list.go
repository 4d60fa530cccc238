package projectcache

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cordonc/cordonc/internal/base/nofollow"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// Status says what has become of a cache's project.
type Status string

// The statuses.
const (
	Exists Status = "exists"
	Gone   Status = "gone"
	// Unknown is that of a cache with no record, or whose project cannot be looked at.
	Unknown Status = "unknown"
)

// Cache is one directory on the disk.
type Cache struct {
	// Name is its path below the directory of all caches.
	Name string `json:"name"`
	Path string `json:"path"`
	Kind Kind   `json:"kind"`
	// Project is zero if it is not known.
	Project
	Status Status `json:"status"`
	InUse  bool   `json:"in_use"`
	// Size and LastUsed are set by Measure.
	Size     int64     `json:"size"`
	LastUsed time.Time `json:"last_used"`
}

// OfScript reports whether the cache is a portable script's.
func (c *Cache) OfScript() bool { return paths.Within(c.Name, scripts) }

// List returns the caches in a home, by project. One that has no record is still recognised
// if it belongs to one of dirs, under a policy there or above.
func (k Kind) List(home string, dirs ...string) ([]Cache, error) {
	base := paths.Real(k.Top(home))
	known := map[string]Project{}
	for _, dir := range dirs {
		for above := range paths.Upward(dir) {
			project := Project{Dir: dir, PolicyDir: above}
			known[project.Name()] = project
		}
	}
	caches, mounted := []Cache{}, mountPoints(base)
	err := filepath.WalkDir(base, func(dir string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil || !entry.IsDir() || dir == base {
			return err
		}
		cache := Cache{Name: dir[len(base)+1:], Path: dir, Kind: k}
		switch ofScript := cache.OfScript(); {
		case ofScript && entry.Name() != scriptCache:
			return nil
		case ofScript:
			project := path.Dir(cache.Name[len(scripts):])
			cache.Project = Project{Dir: project, PolicyDir: project}
		case namePattern().MatchString(cache.Name):
			cache.Project = cmp.Or(readRecord(dir), known[cache.Name])
			cache.InUse = isHeld(dir)
		default:
			return fs.SkipDir
		}
		cache.Status = statusOf(cache.Dir)
		cache.InUse = cache.InUse || cache.holdsAny(mounted)
		caches = append(caches, cache)
		return fs.SkipDir
	})
	slices.SortStableFunc(caches, func(a, b Cache) int { return paths.Compare(a.Dir, b.Dir) })
	return caches, err
}

func readRecord(cache string) (project Project) {
	const twoLongPaths = 16 << 10
	text, _ := nofollow.Read(recordOf(cache), twoLongPaths)
	project.PolicyDir, project.Dir, _ = strings.Cut(string(text), "\x00")
	if project.Name() != path.Base(cache) {
		return Project{}
	}
	return project
}

func isHeld(cache string) bool {
	if _, err := os.Lstat(recordOf(cache)); err != nil {
		return false
	}
	record, err := lock(recordOf(cache), true)
	if err == nil {
		_ = record.Close()
	}
	return errors.Is(err, ErrInUse)
}

func statusOf(dir string) Status {
	switch info, err := os.Stat(dir); {
	case dir == "" || err != nil && !paths.IsMissing(err):
		return Unknown
	case err == nil && info.IsDir():
		return Exists
	}
	return Gone
}

// mountPoints returns those under dir in any process's view. They give away the sandbox of an
// emitted file, which takes no lock. Only Linux has them.
func mountPoints(dir string) (points []string) {
	const mountPointField = 4
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	tables, _ := filepath.Glob("/proc/[0-9]*/mountinfo")
	for _, table := range tables {
		text, _ := os.ReadFile(table)
		for line := range strings.Lines(string(text)) {
			if fields := strings.Split(line, " "); len(fields) > mountPointField {
				if point := unescape.Replace(fields[mountPointField]); paths.Within(point, dir) {
					points = append(points, point)
				}
			}
		}
	}
	return points
}

func (c *Cache) holdsAny(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return paths.Within(name, c.Path) })
}

// Measure adds up the files that can be seen, and follows no link. Without a record, the last use is the last change.
func (c *Cache) Measure() {
	_ = filepath.WalkDir(c.Path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			c.Size += info.Size()
		} else if err == nil && info.IsDir() && info.ModTime().After(c.LastUsed) {
			c.LastUsed = info.ModTime()
		}
		return nil
	})
	if record, err := os.Lstat(recordOf(c.Path)); err == nil {
		c.LastUsed = record.ModTime()
	}
	c.LastUsed = c.LastUsed.Truncate(time.Second)
}
