package supervise

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/policy"
)

func (w *worker) rename() error {
	c := &w.call
	w.lock(&w.names)
	from, err := w.locate(c.at, false)
	if err != nil {
		return err
	}
	to, err := w.locate(c.to, false)
	switch {
	case err != nil:
		return err
	case w.isUnguarded(&from) && w.isUnguarded(&to) && !w.steadiesPaths():
		return errContinue
	case from.mount == nil || to.mount == nil:
		return unix.EACCES
	}
	before, after := w.look(&from), w.look(&to)
	fromDir, _ := w.stat(from.dir, "")
	toDir, _ := w.stat(to.dir, "")
	switch {
	case before.Asks() != after.Asks() && len(grantsUnder(w.Policy, from.path)) > 0:
		return unix.EBUSY // after EXDEV, mv would copy it and empty it
	case before.Asks() != after.Asks(), !before.Asks() && fromDir.mountID != toDir.mountID, w.isUnguarded(&from) != w.isUnguarded(&to):
		// The kernel says this first, and mv then copies what it may.
		return unix.EXDEV
	case !from.exists(), !to.exists() && c.has(unix.RENAME_EXCHANGE):
		return unix.ENOENT
	case to.exists() && c.has(unix.RENAME_NOREPLACE):
		return unix.EEXIST
	case !from.isEntry() || !to.isEntry() || w.isMountedOn(&from, before) || w.isMountedOn(&to, after):
		return unix.EBUSY
	}
	if err := w.turnToMove(&from, &to, before, after); err != nil {
		return err
	}
	if err := w.mayMove(&from, &to, before, after); err != nil {
		return err
	}
	if c.has(unix.RENAME_EXCHANGE) {
		err = w.mayMove(&to, &from, after, before)
	} else if to.isLink() && w.guardsLink(&to) {
		err = unix.EACCES
	}
	if err == nil && before.Asks() {
		err = w.approveRename(&from, &to)
	}
	if err != nil {
		return err
	}
	return unix.Renameat2(from.dir, from.spelled(), to.dir, to.spelled(), uint(c.flags))
}

// mayMove judges a rename for all that it moves, under the old names and the new.
func (w *worker) mayMove(from, to *place, before, after policy.View) error {
	switch {
	case before.Rule != nil && len(from.links) > 0, after.Rule != nil && before.Rule == nil:
		return unix.EACCES
	case before.Rule != nil:
		return unix.EBUSY // as for a mount point
	case before.Asks():
	case before.Access < policy.CanWrite:
		return refusal(before)
	case after.Access < policy.CanWrite:
		return refusal(after)
	case w.holdsGrant(from) || w.holdsGrant(to):
		return unix.EBUSY
	}
	judge := func(r *policy.Resolved) error {
		return move{r.Cursor(from.path), r.Cursor(to.path)}.judge(from.dir, from.name, from.isDir(), from.isLink(), 0)
	}
	if err := judge(w.Policy); err != nil {
		return err
	}
	if from.isDir() && slices.ContainsFunc(w.Policy.Rules, func(rule *policy.Rule) bool { return rule.Reserved && rule.Floats }) {
		if err := keepSettings(w.Policy.Cursor(from.path), from.dir, from.name, 0); err != nil {
			return err
		}
	}
	if err := judge(w.caseless()); err != nil && (w.ignoresCase(from) || w.ignoresCase(to)) {
		return err
	}
	return nil
}

// deepestMove bounds the directories that are held open to judge a rename.
const deepestMove = 256

// keepSettings refuses to move a directory that has settings in it. They would stay
// protected, but no longer bind a run in a new directory of the old name.
func keepSettings(at policy.RuleCursor, parent int, name string, depth int) error {
	if depth == deepestMove {
		return unix.ENAMETOOLONG
	}
	err := eachEntry(parent, name, func(dir int, entry fs.DirEntry) error {
		inside := at.Child(entry.Name())
		switch rule := inside.Protection(false); {
		case rule != nil && rule.Reserved:
			return unix.EBUSY
		case rule != nil || !entry.IsDir():
			return nil
		}
		return keepSettings(inside, dir, entry.Name(), depth+1)
	})
	// The command can have hidden settings only in a directory whose mode it can change.
	if errors.Is(err, unix.EACCES) && isOthers(parent, name) {
		return nil
	}
	return err
}

// move is where a file stands before a rename and after it.
type move struct{ before, after policy.RuleCursor }

func (m move) judge(parent int, name string, isDir, isLink bool, depth int) error {
	switch {
	case m.before.Protection(isLink) != nil:
		// As for a mount point.
		return unix.EBUSY
	case m.after.Protection(isLink) != nil:
		return unix.EACCES
	case !isDir || m.before.Alike(m.after):
		return nil
	case depth == deepestMove:
		return unix.ENAMETOOLONG
	}
	return eachEntry(parent, name, func(dir int, entry fs.DirEntry) error {
		inside := move{m.before.Child(entry.Name()), m.after.Child(entry.Name())}
		return inside.judge(dir, entry.Name(), entry.IsDir(), entry.Type() == fs.ModeSymlink, depth+1)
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
	for {
		const batch = 256
		entries, err := dir.ReadDir(batch)
		if errors.Is(err, io.EOF) {
			return nil
		}
		for i := 0; i < len(entries) && err == nil; i++ {
			err = visit(fd, entries[i])
		}
		if err != nil {
			return err
		}
	}
}
