package policy_test

import (
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// countingFS counts how often the kind of each path is asked for.
type countingFS struct {
	host.FS
	mutex sync.Mutex
	asked map[string]int
}

func (c *countingFS) Kind(path string) (host.Kind, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.asked[path]++
	return c.FS.Kind(path)
}

func TestSnapshotAsksOnceAndAnswersAlike(t *testing.T) {
	files := host.NewMemory("/usr/bin/sh", "/bin -> usr/bin", "/loop -> loop", "/up -> bin/..", "/proc/self -> 7", "/proc/7/")
	counted := &countingFS{FS: files, asked: map[string]int{}}
	snapshot := policy.Snapshot(counted)
	var wait sync.WaitGroup
	for _, system := range []host.OS{host.Linux, host.Darwin, host.Linux, host.Darwin} {
		for _, path := range []string{"/bin/sh", "/loop/x", "/up/bin", "/proc/self", "/none/a/b", "/none/../bin/sh", "/"} {
			wait.Go(func() {
				follow := func(files host.FS) []any {
					found, kind, links := policy.RealPath(host.Host{OS: system, Files: files}, path)
					return []any{found, kind, links}
				}
				if diff := cmp.Diff(follow(files), follow(snapshot)); diff != "" {
					t.Errorf("%s on %s (-direct +snapshot):\n%s", path, system, diff)
				}
			})
		}
	}
	wait.Wait()
	for path, times := range counted.asked {
		if times > 1 || path == "/none/a" {
			t.Errorf("%s was asked about %d times", path, times)
		}
	}
	if counted.asked["/usr/bin/sh"] != 1 {
		t.Error("the file system was not asked")
	}
}

func TestPathsLeadOutOfMissingDirectories(t *testing.T) {
	h := host.Host{OS: host.Linux, Files: host.NewMemory("/a/file", "/link -> a")}
	if found, kind, _ := policy.RealPath(h, "/none/x/../../link/file"); found != "/a/file" || kind != host.File {
		t.Errorf("got %s, a %s", found, kind)
	}
}
