package supervise

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// The supervisors of two sandboxes in one tree have to take turns. Otherwise one command
// could fill a directory after the other's supervisor has judged it, and before it moves.
//
// They meet at the host's directories, with locks on two bytes that no program uses. A directory takes only
// read locks, so each side sets its own byte and then tests the other, as in Dekker's algorithm.
const (
	// makingByte is locked on the root of a grant while a name is made in it.
	makingByte = math.MaxInt64 - 1
	// movingByte is locked on every directory above a file that moves to where other rules apply.
	movingByte = math.MaxInt64 - 3
)

// turnToMake keeps other supervisors from moving what is above a place, until the end of the call.
func (w *worker) turnToMake(p *place, view policy.View) error {
	if view.Grant == nil || view.Source == "" {
		return nil
	}
	if err := w.takeTurn(view.Grant, view.Grant.Source, true, false); err != nil {
		return err
	}
	return w.checkUnmoved(p)
}

// turnToMove is turnToMake for a rename. If that changes which rules apply, it also keeps others from making names.
func (w *worker) turnToMove(from, to *place, before, after policy.View) error {
	if after.Grant == nil || before.Source == "" || after.Source == "" {
		return nil
	}
	root := after.Grant.Source
	alike := func(r *policy.Resolved) bool { return r.Cursor(from.path).Alike(r.Cursor(to.path)) }
	dirs, moves := []string{root}, !alike(w.Policy) || !alike(w.caseless())
	if moves {
		dirs = slices.AppendSeq(slices.AppendSeq(dirs, paths.Upward(paths.Parent(before.Source))), paths.Upward(paths.Parent(after.Source)))
		slices.Sort(dirs)
	}
	for _, dir := range slices.Compact(dirs) {
		if err := w.takeTurn(after.Grant, dir, dir == root, moves); err != nil {
			return err
		}
	}
	for _, p := range [...]*place{from, to} {
		if now, _ := w.stat(p.dir, p.name); now.kind != p.kind {
			return errRetry
		}
		if err := w.checkUnmoved(p); err != nil {
			return err
		}
	}
	return nil
}

// takeTurn locks a directory of the host. If another supervisor is in the way, it waits a little and has the call served afresh.
func (w *worker) takeTurn(grant *policy.ResolvedGrant, hostDir string, makes, moves bool) error {
	fd, err := w.openToLock(grant, hostDir)
	if fd < 0 {
		return err
	}
	for _, role := range [...]struct {
		taken       bool
		own, theirs int64
	}{{makes, makingByte, movingByte}, {moves, movingByte, makingByte}} {
		if err != nil || !role.taken {
			continue
		}
		theirs := unix.Flock_t{Type: unix.F_WRLCK, Start: role.theirs, Len: 1}
		if err = unix.FcntlFlock(uintptr(fd), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_RDLCK, Start: role.own, Len: 1}); err == nil {
			err = unix.FcntlFlock(uintptr(fd), unix.F_OFD_GETLK, &theirs)
		}
		if err == nil && theirs.Type != unix.F_UNLCK {
			w.release()
			time.Sleep(rand.N(time.Millisecond))
			return errRetry
		}
	}
	return err
}

// openToLock opens a directory of the host, through the grant if that has it, since the way there may be closed or have moved.
// It returns -1 and no error if the directory is out of reach by no command's doing.
func (w *worker) openToLock(grant *policy.ResolvedGrant, hostDir string) (int, error) {
	root, name, how := unix.AT_FDCWD, hostDir, unix.OpenHow{Flags: unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC}
	if paths.Within(hostDir, grant.Source) {
		root, name, how.Resolve = w.sandboxRoot, paths.Rebase(hostDir, grant.Source, grant.Path), unix.RESOLVE_IN_ROOT
	}
	fd, err := w.hold(unix.Openat2(root, name, &how))
	switch {
	case errors.Is(err, unix.ENOENT), errors.Is(err, unix.ENOTDIR):
		return -1, nil
	case errors.Is(err, unix.EAGAIN): // a link with ".." on the way, and a rename somewhere
		return -1, errRetry
	case errors.Is(err, unix.EACCES):
		for dir := range paths.Upward(hostDir) {
			if isOthers(unix.AT_FDCWD, dir) {
				return -1, nil
			}
		}
	}
	return fd, err
}

// checkUnmoved has the call served afresh if the directory of a place no longer has the name that it was judged by.
func (w *worker) checkUnmoved(p *place) error {
	name, err := w.nameOfDir(p.dir)
	if err == nil && name != p.dirName {
		return errRetry
	}
	return err
}

// isOthers reports whether a directory is closed to the command by a mode that it cannot have set.
func isOthers(parent int, name string) bool {
	var info unix.Stat_t
	return unix.Fstatat(parent, name, &info, unix.AT_SYMLINK_NOFOLLOW) == nil && int(info.Uid) != os.Getuid() &&
		unix.Faccessat(parent, name, unix.R_OK|unix.X_OK, unix.AT_EACCESS) != nil
}
