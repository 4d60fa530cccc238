package supervise

import (
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/sandbox/ask"
	"github.com/cordonc/cordonc/policy"
)

// look returns what the policy says of a place, under each name that it had and by the way that it was reached.
func (w *worker) look(p *place) policy.View {
	if p.mount == nil {
		return policy.View{Path: p.path}
	}
	dir := w.directory(paths.Parent(p.path))
	view := lookIn(w.Policy, dir.exact, p)
	if caseless := lookIn(w.caseless(), dir.caseless, p); isStricter(caseless, view) && w.ignoresCase(p) {
		view = narrowed(view, caseless)
	}
	if w.Host == nil {
		return view
	}
	view = w.onHost(view, p)
	for _, alias := range p.aliases {
		view = narrowed(view, w.onHost(withMounts(w.Policy.Look(alias)), &place{path: alias}))
	}
	return view
}

// directory is where the policy stands at a directory. It rests on no file, so it is never out of date.
type directory struct{ exact, caseless policy.Directory }

func (w *worker) directory(path string) *directory {
	const remembered = 256
	dir := w.directories[path]
	if dir == nil {
		if len(w.directories) == remembered || len(path) > unix.PathMax {
			clear(w.directories)
		}
		dir = &directory{w.Policy.Directory(path), w.caseless().Directory(path)}
		w.directories[path] = dir
	}
	return dir
}

func lookIn(r *policy.Resolved, dir policy.Directory, p *place) policy.View {
	view := withMounts(dir.Look(p.path))
	// If the host removes a mount point and makes it again, the file under the mount shows.
	if m := p.mount.view; m.Source != "" && view.Grant != nil && view.Grant.Origin != policy.FromBaseline && view.Grant.Path != m.Path &&
		r.Fold(view.Source) != r.Fold(paths.Rebase(p.path, m.Path, m.Source)) {
		view.Access = policy.NoAccess
	}
	for _, alias := range p.aliases {
		view = narrowed(view, withMounts(r.Look(alias)))
	}
	for _, link := range p.links {
		view = r.Through(view, link.path, paths.Split(link.rest))
	}
	return view
}

// isDenied reports whether a deny covers a path of the host's files.
func (w *worker) isDenied(path string) bool {
	view := w.Policy.Look(path)
	return view.Source != "" && view.Rule != nil && view.Access == policy.NoAccess
}

// withMounts leaves to the mounts what only the sandbox has: /proc, /dev and the directories on the way to grants.
func withMounts(view policy.View) policy.View {
	switch {
	case view.Grant == nil:
		view.Access, view.Rule = policy.CanRead, nil
	case view.Rule == nil && (view.Grant.Kind == policy.FreshProc || view.Grant.Kind == policy.FreshDev):
		view.Access = policy.CanWrite
	}
	return view
}

func isStricter(a, b policy.View) bool {
	return a.Access < b.Access || a.Access == b.Access && a.Rule != nil && b.Rule == nil
}

// narrowed returns a view with no more access than another gives.
func narrowed(view, other policy.View) policy.View {
	if isStricter(other, view) {
		view.Access, view.Rule = other.Access, other.Rule
	}
	return view
}

// ignoresCase reports whether a directory above the place may take names that differ in case for the same.
func (w *worker) ignoresCase(p *place) bool {
	// These do so only in directories with the flag. Of the others, many depend on a server or an option.
	const casefoldFlag = 0x40000000
	exact := []int64{
		unix.EXT4_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, unix.PROC_SUPER_MAGIC, unix.SYSFS_MAGIC, unix.SQUASHFS_MAGIC, unix.EROFS_SUPER_MAGIC_V1,
	}
	if p.mount == nil || !slices.Contains(exact, p.mount.system) {
		return true
	}
	for dir := range paths.Upward(paths.Parent(p.path)) {
		if !paths.Within(dir, p.mount.view.Path) {
			break
		}
		how := unix.OpenHow{Flags: unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_SYMLINKS}
		fd, err := unix.Openat2(w.sandboxRoot, dir, &how)
		if err != nil {
			w.call.lostParent = paths.IsMissing(err) || errors.Is(err, unix.ELOOP)
			return true
		}
		flags, _ := unix.IoctlGetUint32(fd, unix.FS_IOC_GETFLAGS)
		if _ = unix.Close(fd); flags&casefoldFlag != 0 {
			return true
		}
	}
	return false
}

// isUnguarded reports whether Landlock lets the command write at the place. It lets it nowhere that has a
// protection, so a call that writes can be left to the kernel, which then makes it or refuses what it has become.
func (w *worker) isUnguarded(p *place) bool {
	return p.mount != nil && !w.call.redirected && paths.WithinAny(p.path, w.unguarded)
}

// refusal returns the error for a change that the view does not allow, or nil. It is what a mount would give.
func refusal(view policy.View) error {
	return [...]error{policy.NoAccess: unix.EACCES, policy.CanRead: unix.EROFS, policy.CanWrite: nil}[view.Access]
}

// mayChange returns nil if the file at a place may be changed or removed, and gets the place ready for that.
func (w *worker) mayChange(p *place, view policy.View, action string, needs ask.Needs) error {
	if !view.Asks() {
		return refusal(view)
	}
	if err := w.approve(action, view, needs, p.isDir()); err != nil {
		return err
	}
	return w.moveToHost(p)
}

// guardsLink reports whether a link at the place would give a protected path its content.
func (w *worker) guardsLink(p *place) bool {
	return w.Policy.Cursor(p.path).Protection(true) != nil || w.caseless().Cursor(p.path).Protection(true) != nil && w.ignoresCase(p)
}

// holdsGrant reports whether a grant at or under a path would be undone if the path moved, or led elsewhere.
func (w *worker) holdsGrant(p *place) bool {
	return slices.ContainsFunc(grantsUnder(w.Policy, p.path), func(g policy.ResolvedGrant) bool {
		return g.Kind != policy.ReadWrite || g.Renames() || w.Policy.Above(g.Path) == nil ||
			w.Host == nil && p.mount.view.Source == "" || w.Host != nil && w.pinsGrant(g.Path)
	})
}

// mayMake returns nil if a new name may be made at the place, and gets the place ready for that.
func (w *worker) mayMake(p *place, action string, isLink bool) error {
	if p.exists() {
		// This comes first, so that "mkdir -p" passes through a protected directory.
		return unix.EEXIST
	}
	view := w.look(p)
	switch {
	case view.Rule != nil, view.Access == policy.NoAccess, isLink && (w.guardsLink(p) || w.holdsGrant(p)):
		return unix.EACCES
	case view.Asks() && isLink && leadsToGrant(w.Policy, p.path):
		return unix.EACCES
	}
	if view.Access == policy.CanWrite {
		if err := w.turnToMake(p, view); err != nil {
			return err
		}
	}
	return w.mayChange(p, view, action, ask.Write)
}
