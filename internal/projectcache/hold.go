package projectcache

import (
	"os"
	"path"
	"strings"
	"time"
)

// Containing returns the caches of runs in which any of these paths lie. They and realTop, which is [Kind.Top], have no links.
func Containing(realTop string, names []string) (caches []string) {
	prefix := realTop + "/"
	for _, name := range names {
		if rest, inside := strings.CutPrefix(name, prefix); inside {
			if first, _, _ := strings.Cut(rest, "/"); namePattern().MatchString(first) {
				caches = append(caches, prefix+first)
			}
		}
	}
	return caches
}

// Hold keeps a cache from being removed until release is called or the process ends, and notes
// its use. The cache need not exist yet. Whichever candidate it belongs to is recorded as its project.
func Hold(cache string, candidates []Project) (release func(), err error) {
	if err := os.MkdirAll(path.Dir(cache), 0o777); err != nil {
		return nil, err
	}
	record, err := lock(recordOf(cache), false)
	if err != nil {
		return nil, err
	}
	for _, project := range candidates {
		if project.Name() == path.Base(cache) {
			// Runs that share the lock write the same bytes.
			_, _ = record.WriteAt([]byte(project.record()), 0)
			break
		}
	}
	return func() {
		_ = os.Chtimes(record.Name(), time.Time{}, time.Now())
		_ = record.Close()
	}, nil
}
