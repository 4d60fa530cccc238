package supervise

import (
	"errors"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/sandbox/ask"
	"github.com/cordonc/cordonc/policy"
)

// place is what a call is about: a name in a directory, a file, or both.
// They are held open until the end of the call, so that they stay what was judged.
type place struct {
	// dir is -1, and name empty, if only the file is held. name is "." or ".." for a path that ends so.
	dir  int
	name string
	// dirName is the kernel's name for dir at the time of the lookup.
	dirName string
	// slash is "/" if the path ended in one, and so has to be a directory.
	slash string
	// file is -1 until the place is pinned. isDescriptor is true if a descriptor led to it, and no name.
	file         int
	isDescriptor bool
	fileInfo

	// path is clean, absolute and without links, in the command's view. It means nothing if mount is nil.
	path  string
	mount *mount
	// aliases are other names that the file had or may have had during the lookup.
	aliases []string
	// start is the directory that a lookup began in, and links are those that it followed.
	start int
	links []followedLink
	// unsteady is true if the command could make the path lead elsewhere without the supervisor.
	unsteady bool
}

// spelled is the name to give the kernel.
func (p *place) spelled() string { return p.name + p.slash }

// isEntry reports whether the name is one that can be made or removed.
func (p *place) isEntry() bool { return p.name != "." && p.name != ".." }

// setPath records the kernel's name for the place, and finds its mount by fd.
func (w *worker) setPath(p *place, name string, fd int, info fileInfo) {
	if p.path, p.mount = name, w.mountOf(fd, info, name); p.mount != nil {
		p.path = p.mount.policyPath(name)
	}
}

// find returns the existing file that a path leads to.
func (w *worker) find(from operand, follow bool) (place, error) {
	follow = follow || strings.HasSuffix(from.path, "/")
	if p, done, err := w.findWithoutLinks(from, follow); done {
		return p, err
	}
	p, err := w.locate(from, follow)
	if err == nil {
		err = w.pin(&p, follow)
	}
	return p, err
}

// findWithoutLinks is find for the usual path, which the kernel can look up in one step.
func (w *worker) findWithoutLinks(from operand, follow bool) (p place, done bool, err error) {
	if from.path == "" || w.call.resolve != 0 || w.chrooted.Load() {
		return p, false, nil
	}
	start, resolve, flags := w.sandboxRoot, uint64(unix.RESOLVE_IN_ROOT), 0
	if from.path[0] != '/' {
		if start, err = w.hold(w.caller.file(from.dir)); err != nil {
			return p, true, err
		}
		resolve = unix.RESOLVE_BENEATH
	}
	if !follow {
		flags = unix.O_NOFOLLOW
	}
	p.dir = -1
	if p.file, err = w.hold(w.openPath(start, from.path, flags, resolve)); err != nil {
		return p, errors.Is(err, unix.ENOENT), err
	}
	// With any other name than the one asked for, the file has just been renamed or replaced.
	name, err := w.nameOf(p.file)
	asked := path.Clean(from.path)
	dir, matches := strings.CutSuffix(name, asked)
	if err != nil || !matches || asked[0] == '/' && dir != "" || asked[0] != '/' && !strings.HasSuffix(dir, "/") {
		return p, false, nil
	}
	if p.fileInfo, err = w.stat(p.file, ""); err == nil {
		w.setPath(&p, name, p.file, p.fileInfo)
	}
	return p, true, err
}

// pin holds the file at a place open. follow is as it was for the lookup.
func (w *worker) pin(p *place, follow bool) (err error) {
	if p.file >= 0 {
		return nil
	}
	if p.file, err = w.hold(w.openPath(p.dir, p.name, unix.O_NOFOLLOW, w.call.resolve&unix.RESOLVE_NO_XDEV)); err != nil {
		return err
	}
	seen := p.fileInfo
	switch p.fileInfo, err = w.stat(p.file, ""); {
	case err != nil:
		return err
	case p.isLink() && (follow || p.slash != ""), p.mountID != seen.mountID:
		return errRetry
	case p.slash != "" && !p.isDir():
		return unix.ENOTDIR
	}
	// A rename since the directory was named must not help, whichever way it went.
	if now, err := w.nameOf(p.file); err == nil && p.mount != nil && paths.Within(now, p.mount.at) {
		if now = p.mount.policyPath(now); now != p.path {
			p.aliases = []string{now, strings.TrimSuffix(now, deletedSuffix)}
		}
	}
	return nil
}

// findOperand is find for calls that also take a descriptor, alone or with an empty path.
func (w *worker) findOperand(follow bool) (place, error) {
	c := &w.call
	if !c.onOpenFile && (c.at.path != "" || c.flags&unix.AT_EMPTY_PATH == 0) {
		return w.find(c.at, follow)
	}
	fd, err := w.hold(w.caller.file(c.at.dir))
	if err != nil {
		return place{}, err
	}
	return w.describe(fd)
}

// describe returns the place of a file that a descriptor led to.
func (w *worker) describe(fd int) (p place, err error) {
	p = place{dir: -1, file: fd, isDescriptor: true}
	if p.fileInfo, err = w.stat(fd, ""); err != nil {
		return p, err
	}
	nameOf := w.nameOf
	if p.isDir() {
		nameOf = w.nameOfDir
	}
	name, err := nameOf(fd)
	if err != nil {
		return p, err
	}
	// A file keeps the protection of the name that it has lost. The suffix can also be part of a name.
	if former, cut := strings.CutSuffix(name, deletedSuffix); cut && !w.statPath(w.sandboxRoot, name).sameFile(p.fileInfo) {
		name = former
	}
	w.setPath(&p, name, fd, p.fileInfo)
	// Without mounts a stream has a name like any other file, but the policy need not grant that.
	if given := w.streamAccess(p.fileInfo); given != 0 && w.look(&p).Access < policy.CanWrite && (given&ask.Write != 0 || w.look(&p).Access == policy.NoAccess) {
		p.mount = nil
	}
	return p, nil
}
