package supervise

import (
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/hostfacts/gitinfo"
	"github.com/cordonc/cordonc/policy"
)

// configLock is a lock on a repository's configuration that the supervisor holds for the command.
//
// Git writes the new text to the lock, and renames that over the configuration. The command is given a draft
// in memory in its place, so it never has a descriptor of a file that can become the configuration.
type configLock struct {
	dir, file, draft *os.File
	name             string
}

// isInPlace reports whether the lock's name is still its own. The host may have taken it for stale.
func (l *configLock) isInPlace() bool {
	var named, held unix.Stat_t
	return unix.Fstatat(int(l.dir.Fd()), l.name, &named, unix.AT_SYMLINK_NOFOLLOW) == nil && unix.Fstat(int(l.file.Fd()), &held) == nil &&
		named.Dev == held.Dev && named.Ino == held.Ino
}

func (l *configLock) release() {
	if l.isInPlace() {
		_ = unix.Unlinkat(int(l.dir.Fd()), l.name, 0)
	}
	_, _, _ = l.dir.Close(), l.file.Close(), l.draft.Close()
}

// serveConfigLock takes, gives up or commits the lock of a file in [policy.Policy.GitConfig].
// What it does not serve is refused as for any protected file.
func (w *worker) serveConfigLock(p *place, view policy.View) (served bool, err error) {
	c, g := &w.call, &w.git
	config := w.Policy.Look(strings.TrimSuffix(p.path, policy.GitLockSuffix))
	if !w.Policy.ProtectsOnlyAs(config, policy.GitConfigFile) || config.Source+policy.GitLockSuffix != view.Source {
		return false, nil
	}
	g.configuring.Lock()
	defer g.configuring.Unlock()
	lock := g.locks[config.Source]
	switch {
	case c.op == opOpen:
		return true, w.lockConfig(p, config)
	case lock == nil || !lock.isInPlace():
		return false, nil
	case c.op == opChmod:
		return true, nil // The configuration keeps its mode.
	case c.op == opRename:
		to, err := w.locate(c.to, false)
		if err != nil || c.flags != 0 || to.mount == nil || to.path != config.Path || !w.Policy.ProtectsOnlyAs(w.look(&to), policy.GitConfigFile) {
			return false, nil
		}
		if err := w.commitConfig(lock, config); err != nil {
			return true, err
		}
	}
	lock.release()
	delete(g.locks, config.Source)
	return true, nil
}

func (w *worker) lockConfig(p *place, config policy.View) (err error) {
	if present, _ := w.stat(p.dir, strings.TrimSuffix(p.name, policy.GitLockSuffix)); present.kind != unix.S_IFREG {
		return unix.EACCES
	}
	if w.git.locks == nil {
		w.git.locks, w.git.keepers = map[string]*configLock{}, map[string]*gitinfo.Bookkeeper{}
	}
	if w.git.keepers[config.Source] == nil {
		w.git.keepers[config.Source] = &gitinfo.Bookkeeper{Host: w.Policy.Host, File: config.Source, Changeable: w.canChangeTree}
	}
	if err := w.refuseRemoteCommand(w.git.keepers[config.Source]); err != nil {
		return err
	}
	keep := func(fd int, failure error) *os.File {
		if failure != nil {
			err = failure
			return nil
		}
		return os.NewFile(uintptr(fd), p.name)
	}
	lock := &configLock{
		name: p.name, dir: keep(w.openPath(p.dir, ".", 0, 0)), draft: keep(unix.MemfdCreate(p.name, unix.MFD_CLOEXEC)),
		file: keep(unix.Openat(p.dir, p.name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)),
	}
	if err == nil {
		err = w.give(int(lock.draft.Fd()))
	}
	if err != nil {
		lock.release()
		return err
	}
	if lost := w.git.locks[config.Source]; lost != nil {
		lost.release()
	}
	w.git.locks[config.Source] = lock
	return nil
}

// refuseRemoteCommand stops at their first step the commands that would be refused a later one, or for a puzzling reason.
func (w *worker) refuseRemoteCommand(keeper *gitinfo.Bookkeeper) error {
	switch args := gitArguments(w.call.thread); {
	case len(args) < 3 || args[0] != "remote":
		return nil
	case args[1] == "rename":
		w.Warn(diag.Warningf(diag.Range{}, "git cannot rename a remote in the sandbox").WithHint("rename it outside, or add it under the new name"))
	case (args[1] == "remove" || args[1] == "rm") && keeper.Added()[args[len(args)-1]] == "":
		w.Warn(diag.Warningf(diag.Range{}, "git can remove only a remote that was added in this run").WithHint("remove it outside the sandbox"))
	default:
		return nil
	}
	return unix.EPERM
}

// commitConfig reads the draft once, and installs those bytes if they change nothing but git's bookkeeping.
func (w *worker) commitConfig(lock *configLock, config policy.View) error {
	dir, name := int(lock.dir.Fd()), strings.TrimSuffix(lock.name, policy.GitLockSuffix)
	fd, err := unix.Openat(dir, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	present := os.NewFile(uintptr(fd), name)
	defer present.Close()
	before, readErr := io.ReadAll(io.NewSectionReader(present, 0, gitinfo.MaxEditedConfig+1))
	after, draftErr := io.ReadAll(io.NewSectionReader(lock.draft, 0, gitinfo.MaxEditedConfig+1))
	var info unix.Stat_t
	if errors.Join(readErr, draftErr, unix.Fstat(fd, &info)) != nil {
		return unix.EIO
	}

	if err := w.git.keepers[config.Source].Check(string(before), string(after)); err != nil {
		w.Warn(diag.Warningf(diag.Range{}, "refused a change to %s: %v", w.Policy.Shortener()(config.Source), err).
			WithHint("make it outside the sandbox, or for one command with git -c KEY=VALUE"))
		return unix.EPERM
	}
	file := int(lock.file.Fd())
	_ = unix.Fchown(file, -1, int(info.Gid)) // A shared repository has a group, which only its members can give.
	if _, err := lock.file.WriteAt(after, 0); err != nil {
		return errors.Unwrap(err)
	}
	if errors.Join(unix.Ftruncate(file, int64(len(after))), unix.Fchmod(file, info.Mode&0o777)) != nil {
		return unix.EIO
	}
	return unix.Renameat(dir, lock.name, dir, name)
}

// tellOfNewRemotes names the remotes that outlast the run, since "git fetch --all" on the host will contact them.
func (s *Supervisor) tellOfNewRemotes() {
	for _, keeper := range s.git.keepers {
		added := keeper.Added()
		for _, name := range slices.Sorted(maps.Keys(added)) {
			s.WarnOfRemote(diag.Warningf(diag.Range{}, "the command added the remote %q, at %q, to %s", name, added[name], s.Policy.Shortener()(keeper.File)).
				WithHint("git will use it outside the sandbox too; git branch -vv shows which branches follow it"))
		}
	}
}

// canChangeTree reports whether a writable grant contains a path of the host or a link on the way to it, or lies under it.
func (s *Supervisor) canChangeTree(hostPath string) bool {
	target, _, links := policy.RealPath(s.Policy.Host, hostPath)
	// Where a name under /proc leads depends on who looks.
	changes := func(name string) bool {
		return paths.Within(name, "/proc") || slices.ContainsFunc(slices.Concat(s.Policy.Grants, s.Policy.AskRoots), func(g policy.ResolvedGrant) bool {
			return (g.ChangesHost() || g.Asks) && (paths.Within(name, g.Source) || paths.Within(g.Source, name))
		})
	}
	return changes(target) || slices.ContainsFunc(links, func(link policy.Link) bool { return changes(link.Path) })
}
