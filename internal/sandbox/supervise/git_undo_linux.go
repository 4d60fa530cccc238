package supervise

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/sandbox/ask"
)

// undo takes the changes back, last first, and tells the user.
// It goes on if git is killed meanwhile, since it may hold the only copy of a file.
func (w *worker) undo(k *checkout) {
	w.noteWritten(k)
	parent := w.parentGitArguments()
	k.mutex.Lock()
	defer k.mutex.Unlock()
	restored := map[string]bool{}
	for _, change := range slices.Backward(k.changes) {
		// What someone else has saved since is not git's to take back.
		if change.removed < 0 && !restored[change.path] && w.versionOf(change.path) != change.written {
			k.incomplete = true
			continue
		}
		err := errRetry
		for tries := 0; errors.Is(err, errRetry) && tries < 100; tries++ {
			w.release()
			err = w.takeBack(change)
		}
		restored[change.path] = change.removed >= 0 && err == nil
		k.incomplete = k.incomplete || err != nil
	}
	w.release()

	name := strings.TrimPrefix(w.Policy.Shortener()(k.refused), "./")
	warning := diag.Warningf(diag.Range{}, "git was stopped, because it would change %s, which the sandbox cannot write", name).
		WithHint("run that git command outside the sandbox")
	warning.Detail = "the work tree and the index are as they were before that step"
	if k.incomplete {
		warning.Detail = "the index is as it was, but some files could not be put back; git status lists them"
	}
	// By the time it resets the tracked files, git stash has removed the untracked ones.
	if len(parent) > 0 && parent[0] == "stash" {
		warning = warning.WithHint("run that git command outside the sandbox, but keep the stash entry that it has made: with -u, only that has the untracked files")
	}
	if k.rule != nil {
		warning.At = k.rule.Entry.At
	}
	w.Warn(warning)
}

// takeBack is judged as if the command did it.
func (w *worker) takeBack(change treeChange) error {
	w.lock(w.names.RLocker())
	p, err := w.locate(operand{unix.AT_FDCWD, change.path}, false)
	if err != nil {
		return err
	}
	if p.mount == nil || p.path != change.path {
		return unix.ENOENT
	}
	if change.removed >= 0 {
		return w.restore(&p, change.removed)
	}
	view := w.look(&p)
	if w.isMountedOn(&p, view) || p.isLink() && w.guardsLink(&p) {
		return unix.EBUSY
	}
	if err := w.mayChange(&p, view, "delete", ask.Write); err != nil {
		return err
	}
	if p.isDir() {
		return unix.Unlinkat(p.dir, p.name, unix.AT_REMOVEDIR)
	}
	return unix.Unlinkat(p.dir, p.name, 0)
}

// restore makes a copy of a removed file, since linkat refuses a file that has no name left.
func (w *worker) restore(p *place, removed int) error {
	var info unix.Stat_t
	if err := unix.Fstat(removed, &info); err != nil {
		return err
	}
	kind, mode := info.Mode&unix.S_IFMT, info.Mode&^unix.S_IFMT
	if err := w.mayMake(p, "create", kind == unix.S_IFLNK); err != nil {
		return err
	}
	switch kind {
	case unix.S_IFDIR:
		return unix.Mkdirat(p.dir, p.name, mode)
	case unix.S_IFLNK:
		target, err := w.readLink(removed, "")
		if err != nil {
			return err
		}
		return unix.Symlinkat(target, p.dir, p.name)
	case unix.S_IFREG:
		return w.restoreContent(p, removed, &info)
	}
	return unix.EINVAL
}

func (w *worker) restoreContent(p *place, removed int, info *unix.Stat_t) error {
	fd, err := w.reopen(removed, unix.O_RDONLY)
	if err != nil {
		return err
	}
	from := os.NewFile(uintptr(fd), p.name)
	defer from.Close()
	if fd, err = unix.Openat(p.dir, p.name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600); err != nil {
		return err
	}
	to := os.NewFile(uintptr(fd), p.name)
	w.unlock()
	_, err = io.CopyN(to, from, info.Size)
	return errors.Join(err, unix.Fchmod(fd, info.Mode&0o777), to.Close())
}
