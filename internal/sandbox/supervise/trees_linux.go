package supervise

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
)

// tree is a directory that has a Landlock rule for reading, because handing a file over costs
// as much again as letting the call continue. The rule is on the directory, not on its name.
type tree struct {
	enforce.ReadableTree
	// dir is the directory on the host, held open to see where it goes.
	dir int
}

// addTreeRules has the stage give a rule to each readable tree that exists, with no link on the way.
func (s *Supervisor) addTreeRules(spec *inner.Spec) {
	const mostTrees = 16 // each has to be checked again and again
	for _, readable := range enforce.ReadableTrees(s.Policy) {
		if len(s.trees) == mostTrees {
			return
		}
		dir, err := inner.PinDirectory(readable.Path)
		if err != nil {
			continue
		}
		s.trees, spec.Readable = append(s.trees, tree{readable, dir}), append(spec.Readable, readable.Path)
		if readable.Listable {
			spec.Listable = append(spec.Listable, readable.Path)
		}
	}
}

// inTree reports whether Landlock lets the command read a path that an ask block shows.
func (s *Supervisor) inTree(path string, mayBeDir bool) bool {
	return slices.ContainsFunc(s.trees, func(t tree) bool { return (t.Listable || !mayBeDir) && paths.Within(path, t.Path) })
}

// containsTree reports whether renaming a path would take a rule along.
func (s *Supervisor) containsTree(path string) bool {
	return slices.ContainsFunc(s.trees, func(t tree) bool { return paths.Within(t.Path, path) })
}

// checkTrees forgets the trees that were removed, and fails if one was moved: a rule cannot be
// taken back. A rule is of use only to an open, so it is enough to look when a call comes.
func (s *Supervisor) checkTrees() error {
	const interval = 200 * time.Microsecond
	if len(s.trees) == 0 || time.Since(s.treesChecked) < interval {
		return nil
	}
	s.treesChecked = time.Now()
	for i, t := range slices.Backward(s.trees) {
		if name, _ := s.nameOf(t.dir); name == t.Path {
			continue
		}
		var info unix.Stat_t
		if unix.Fstat(t.dir, &info) != nil || info.Nlink > 0 {
			return fmt.Errorf("%q was moved, and the path block that lets the command read it would have gone along; run the command again", t.Path)
		}
		_ = unix.Close(t.dir)
		s.trees = slices.Delete(s.trees, i, i+1)
	}
	return nil
}
