package supervise

import (
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

func (s *Supervisor) rename(c *call) error {
	from, err := s.locate(c, c.at, false)
	if err != nil {
		return err
	}
	defer func() { from.close() }()
	to, err := s.locate(c, c.to, false)
	if err != nil {
		return err
	}
	defer func() { to.close() }()
	if s.asked(from) != s.asked(to) {
		if containsGrant(s.Policy, from.path) {
			return unix.EBUSY // after EXDEV, mv would copy it and empty it
		}
		return unix.EXDEV
	}
	if err := s.mayMove(from, to); err != nil {
		return err
	}
	if c.flags&unix.RENAME_EXCHANGE != 0 {
		err = s.mayMove(to, from)
	} else if to.kind() == unix.S_IFLNK && s.protected(to, true) {
		err = unix.EACCES
	}
	if err != nil {
		return err
	}
	if s.asked(from) {
		return s.renameAsked(c, &from, &to)
	}
	return s.stage.Rename(from.dir, from.spelled(), to.dir, to.spelled(), c.flags)
}

// mayMove judges a rename for all that it moves, under the old names and the new.
func (s *Supervisor) mayMove(from, to place) error {
	kind := from.kind()
	switch {
	case kind == 0:
		return unix.ENOENT
	case from.carried != nil || to.carried != nil:
		return unix.EACCES
	case containsGrant(s.Policy, from.path) && s.Policy.Look(from.path).Private():
		// Scratch space has no pins, and a grant that moved would be judged under the wrong name.
		return unix.EBUSY
	}
	refusal := move{s.Policy.Cursor(from.path), s.Policy.Cursor(to.path)}.judge(from.dir, from.name, kind == unix.S_IFDIR, kind == unix.S_IFLNK)
	if refusal != nil && !sameMount(from.dir, to.dir) {
		// The kernel says this first, and mv then copies what it may.
		return unix.EXDEV
	}
	return refusal
}

func sameMount(a, b int) bool {
	var first, second unix.Statx_t
	return unix.Statx(a, "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID, &first) == nil &&
		unix.Statx(b, "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID, &second) == nil && first.Mnt_id == second.Mnt_id
}

// move is where a file stands before a rename and after it.
type move struct{ before, after policy.RuleCursor }

func (m move) judge(parent int, name string, isDir, isLink bool) error {
	switch {
	case m.before.Protection(isLink) != nil:
		// As for the mount point that a protected file usually is.
		return unix.EBUSY
	case m.after.Protection(isLink) != nil:
		return unix.EACCES
	case !isDir || m.before.Alike(m.after):
		return nil
	}
	return eachEntry(parent, name, func(dir int, entry fs.DirEntry) error {
		inside := move{m.before.Child(entry.Name()), m.after.Child(entry.Name())}
		return inside.judge(dir, entry.Name(), entry.IsDir(), entry.Type() == fs.ModeSymlink)
	})
}

// eachEntry visits what a directory holds, until the first error.
func eachEntry(parent int, name string, visit func(dir int, entry fs.DirEntry) error) error {
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	dir := os.NewFile(uintptr(fd), name)
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = visit(fd, entries[i])
	}
	return err
}

// containsGrant reports whether a grant lies at or under a path in the command's view.
func containsGrant(r *policy.Resolved, path string) bool {
	next, _ := slices.BinarySearchFunc(r.Grants, path, func(m policy.ResolvedGrant, path string) int { return paths.Compare(m.Path, path) })
	return next < len(r.Grants) && paths.Within(r.Grants[next].Path, path)
}
