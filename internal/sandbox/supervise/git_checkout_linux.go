package supervise

import (
	"errors"
	"path"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// checkout is what a thread has done to a work tree since it locked the index.
//
// Git passes over a file that it cannot replace. It then either records the new content, so that the next "commit -a"
// reverts it, or stops with the other files changed. So after such a refusal the supervisor takes the other changes
// back, and refuses the new index. Without a new index, git moves no branch.
type checkout struct {
	// lock is the index's lock, and gitDir contains the repository's own files.
	lock, gitDir string

	mutex   sync.Mutex
	changes []treeChange
	// refused is the first file that could not be changed, and rule what protects it, if a rule does.
	refused string
	rule    *policy.Rule
	// incomplete is true if some change cannot be taken back.
	incomplete bool
}

// treeChange is a name that was made or removed. Git never writes a file in place.
type treeChange struct {
	path string
	// removed is an O_PATH descriptor of the file that had the name. It is -1 if the name was made.
	removed int
	// written is how git left the file that it made.
	written fileVersion
}

// fileVersion tells whether a file has been written or replaced.
type fileVersion struct {
	inode    uint64
	size     int64
	modified unix.Timespec
}

// versionOf is zero for a directory, which is only removed if it is empty.
func (w *worker) versionOf(name string) fileVersion {
	var info unix.Stat_t
	fd, err := w.hold(w.openPath(w.sandboxRoot, name, unix.O_NOFOLLOW, unix.RESOLVE_IN_ROOT))
	if err != nil || unix.Fstat(fd, &info) != nil || info.Mode&unix.S_IFMT == unix.S_IFDIR {
		return fileVersion{}
	}
	return fileVersion{info.Ino, info.Size, info.Mtim}
}

// noteWritten records the version of the last file that was made. Git finishes one before it turns to another.
func (w *worker) noteWritten(k *checkout) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if last := len(k.changes) - 1; last >= 0 && k.changes[last].removed < 0 && k.changes[last].written == (fileVersion{}) {
		k.changes[last].written = w.versionOf(k.changes[last].path)
	}
}

func (g *gitState) checkoutOf(thread int) *checkout {
	found, _ := g.checkouts.Load(thread)
	underWay, _ := found.(*checkout)
	return underWay
}

func (g *gitState) dropCheckouts(ended func(*checkout) bool) {
	for thread, found := range g.checkouts.Range {
		if k := found.(*checkout); ended(k) && g.checkouts.CompareAndDelete(thread, k) {
			k.mutex.Lock()
			for _, change := range k.changes {
				if change.removed >= 0 {
					_ = unix.Close(change.removed)
					g.saved.Add(-1)
				}
			}
			k.changes = nil
			k.mutex.Unlock()
		}
	}
}

// serveIndexLock starts a checkout when the lock is made, and ends it when the lock is renamed or removed.
func (w *worker) serveIndexLock(p *place) error {
	c, lock := &w.call, p.path
	own := w.git.checkoutOf(c.thread)
	if c.op == opOpen {
		head, _ := w.stat(p.dir, "HEAD")
		err := w.serve()
		if err == nil && head.exists() {
			gitDir := paths.Parent(lock)
			if above := paths.Parent(gitDir); path.Base(above) == "worktrees" {
				gitDir = paths.Parent(above)
			}
			w.git.dropCheckouts(func(k *checkout) bool { return k == own || k.lock == lock })
			w.git.checkouts.Store(c.thread, &checkout{lock: lock, gitDir: gitDir})
		}
		return err
	}
	failed := own != nil && own.lock == lock && own.refused != ""
	if failed {
		w.undo(own)
	}
	w.git.dropCheckouts(func(k *checkout) bool { return k.lock == lock })
	if failed && c.op == opRename {
		return unix.EROFS
	}
	return w.serve()
}

// serveInCheckout serves a call that makes or removes a name, and notes how to take it back.
func (w *worker) serveInCheckout(k *checkout) error {
	w.noteWritten(k)
	p, err := w.locate(w.call.at, false)
	removes := w.call.op == opRemove
	if err != nil || p.mount == nil || paths.Within(p.path, k.gitDir) || removes != p.exists() {
		return w.serve()
	}
	view, change := w.look(&p), treeChange{path: p.path, removed: -1}
	if removes && view.Access == policy.CanWrite && w.git.hasRoom() {
		change.removed, _ = w.openPath(p.dir, p.name, unix.O_NOFOLLOW, 0)
	}
	if removes && change.removed < 0 && k.refused != "" {
		return unix.EROFS // It would have to be put back, and could not be.
	}
	err = w.serve()

	k.mutex.Lock()
	defer k.mutex.Unlock()
	const mostChanges = 1 << 18
	switch {
	case err == nil && removes == (change.removed >= 0) && len(k.changes) < mostChanges && w.git.checkoutOf(w.call.thread) == k:
		if k.changes = append(k.changes, change); removes {
			w.git.saved.Add(1)
		}
		return nil
	case err == nil:
		k.incomplete = true
	case k.refused != "", removes && p.isDir(): // Git tries to remove every directory that it may have emptied.
	case errors.Is(err, unix.EROFS), errors.Is(err, unix.EACCES), errors.Is(err, unix.EBUSY):
		k.refused, k.rule = p.path, view.Rule
	}
	if change.removed >= 0 {
		_ = unix.Close(change.removed)
	}
	return err
}

// hasRoom keeps the removed files to an eighth of the runner's descriptors.
func (g *gitState) hasRoom() bool {
	var limit unix.Rlimit
	return unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) == nil && uint64(g.saved.Load()) < limit.Cur/8
}
