package supervise

import (
	"errors"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/paths"
)

const (
	knownResolveFlags = unix.RESOLVE_NO_XDEV | unix.RESOLVE_NO_MAGICLINKS | unix.RESOLVE_NO_SYMLINKS | resolveScoped
	resolveScoped     = unix.RESOLVE_BENEATH | unix.RESOLVE_IN_ROOT
	resolveCached     = 0x20
	// maxLinks is the kernel's MAXSYMLINKS.
	maxLinks = 40
)

// followedLink is a link on the way to a place, and what was left of the path there.
type followedLink struct{ path, rest string }

// lookup resolves one path as the caller would.
type lookup struct {
	*worker
	from operand
	// at is the directory reached so far, and owned is true if the lookup has to close it.
	at    int
	owned bool
	// crossed counts all links, and links has those that a rule could be about.
	crossed  int
	links    []followedLink
	unsteady bool
}

// locate resolves all of a path but its last name, and that too if it is a link to follow. The name need not exist.
func (w *worker) locate(from operand, follow bool) (p place, err error) {
	if from.path == "" {
		return place{}, unix.ENOENT
	}
	start := w.sandboxRoot
	if from.path[0] != '/' {
		if start, err = w.hold(w.caller.file(from.dir)); err != nil {
			return place{}, err
		}
	}
	l := lookup{worker: w, from: from, at: start}
	defer l.close()
	p, err = l.walk(from.path, follow)
	p.start, p.links, p.unsteady = start, l.links, l.unsteady
	return p, err
}

func (l *lookup) close() {
	if l.owned {
		_ = unix.Close(l.at)
		l.owned = false
	}
}

func (l *lookup) move(fd int, err error) error {
	if err == nil {
		l.close()
		l.at, l.owned = fd, true
	}
	return err
}

// keep returns the present directory, which then stays open until the end of the call.
func (l *lookup) keep() int {
	if l.owned {
		l.held, l.owned = append(l.held, l.at), false
	}
	return l.at
}

func (l *lookup) enter(dirs string) error {
	return l.move(l.openPath(l.at, dirs, unix.O_DIRECTORY, l.call.resolve&unix.RESOLVE_NO_XDEV))
}

// walk follows what is left of the path, with each link's target put in front.
func (l *lookup) walk(text string, follow bool) (_ place, err error) {
	for fresh := true; ; {
		if fresh {
			if text, err = l.leap(text); err != nil {
				return place{}, err
			}
		}
		name, rest, slashed := strings.Cut(text, "/")
		rest = strings.TrimLeft(rest, "/")
		last := rest == ""
		switch {
		case name == "..":
			if err = l.ascend(); err == nil && last {
				return l.arrive("..", false, fileInfo{})
			}
		case last && (name == "" || name == "."):
			return l.arrive(".", false, fileInfo{})
		case last:
			var entry fileInfo
			if entry, err = l.stat(l.at, name); entry.isLink() && follow {
				err = unix.ELOOP
			} else if err == nil || errors.Is(err, unix.ENOENT) {
				return l.arrive(name, slashed, entry)
			}
		default:
			err = l.enter(name)
		}
		if text, fresh = rest, false; err == nil {
			continue
		}
		// A process that is not dumpable has its descriptors in a directory that only it can search.
		if name == ".." || !errors.Is(err, unix.ELOOP) && (!errors.Is(err, unix.EACCES) || last && !follow) {
			return place{}, err
		}
		target, err := l.cross(name, rest, err)
		switch {
		case err != nil:
			return place{}, err
		case target == "" && !slashed:
			return l.describe(l.keep())
		case target == "":
			target = "."
		}
		if text, fresh = target, true; slashed {
			text += "/" + rest
		}
	}
}

// leap goes to the root for an absolute path, and through all its directories at once if no link is among them. It returns the rest.
func (l *lookup) leap(text string) (string, error) {
	if text[0] == '/' {
		if err := l.enterRoot(); err != nil {
			return "", err
		}
		text = strings.TrimLeft(text, "/")
	}
	dirs, _ := path.Split(strings.TrimRight(text, "/"))
	if dirs == "" || len(dirs) >= unix.PathMax || strings.Contains(dirs, "..") {
		return text, nil
	}
	switch err := l.enter(dirs); {
	case err == nil:
		return text[len(dirs):], nil
	case errors.Is(err, unix.ENOENT):
		return "", err
	}
	return text, nil
}

// here returns the place of the present directory.
func (l *lookup) here() (p place, err error) {
	p = place{dir: l.at, name: ".", file: -1}
	if p.fileInfo, err = l.stat(l.at, ""); err != nil {
		return p, err
	}
	if !p.isDir() {
		return p, unix.ENOTDIR
	}
	if p.dirName, err = l.nameOfDir(l.at); err == nil {
		l.setPath(&p, p.dirName, l.at, p.fileInfo)
	}
	return p, err
}

// arrive returns the place of a name in the present directory.
func (l *lookup) arrive(name string, slashed bool, entry fileInfo) (place, error) {
	l.keep()
	p, err := l.here()
	if p.name = name; err != nil {
		return p, err
	}
	if !p.isEntry() {
		if p.file, err = l.hold(l.openPath(p.dir, ".", 0, 0)); err != nil {
			return p, err
		}
		return p, nil
	}
	if slashed {
		p.slash = "/"
	}
	p.path, p.fileInfo = paths.Child(p.path, name), entry
	if entry.isMountPoint() && p.mount != nil {
		file, err := l.hold(l.openPath(p.dir, name, unix.O_NOFOLLOW, 0))
		if err != nil {
			return p, err
		}
		l.setPath(&p, paths.Rebase(p.path, p.mount.view.Path, p.mount.at), file, entry)
	}
	if l.Host != nil && entry.exists() && l.pinsGrant(p.path) {
		p.attributes |= unix.STATX_ATTR_MOUNT_ROOT
	}
	return p, nil
}

// enterRoot moves to the directory that ".." does not leave.
func (l *lookup) enterRoot() error {
	if l.call.resolve&unix.RESOLVE_BENEATH != 0 {
		return unix.EXDEV
	}
	top, err := l.top()
	if err == nil {
		l.close()
		l.at = top
	}
	return err
}

func (l *lookup) top() (int, error) {
	switch {
	case l.call.resolve&resolveScoped != 0:
		return l.hold(l.caller.file(l.from.dir))
	case l.chrooted.Load():
		l.unsteady = true
		return l.hold(l.caller.root())
	}
	return l.sandboxRoot, nil
}

func (l *lookup) ascend() error {
	here, err := l.here()
	if err != nil {
		return err
	}
	held := len(l.held)
	top, err := l.top()
	if err != nil {
		return err
	}
	limit, err := l.stat(top, "")
	l.releaseFrom(held)
	l.unsteady = l.unsteady || l.isUnguarded(&here)
	switch {
	case err != nil:
		return err
	case !here.sameFile(limit) || here.mountID != limit.mountID:
		return l.enter("..")
	case l.call.resolve&unix.RESOLVE_BENEATH != 0:
		return unix.EXDEV
	}
	return nil
}

// cross returns a link's target, or "" if the link is one of /proc's and has been followed.
// cause is the error that made the name look like a link.
func (l *lookup) cross(link, rest string, cause error) (string, error) {
	here, err := l.here()
	if err != nil {
		return "", err
	}
	inProc := here.mount != nil && here.mount.system == unix.PROC_SUPER_MAGIC
	if !inProc && !errors.Is(cause, unix.ELOOP) {
		return "", cause
	}
	if l.crossed++; l.crossed > maxLinks || l.call.resolve&unix.RESOLVE_NO_SYMLINKS != 0 {
		return "", unix.ELOOP
	}
	l.unsteady = l.unsteady || inProc || l.isUnguarded(&here)
	name := paths.Child(here.path, link)
	if inProc {
		return l.crossInProc(name, cause)
	}
	if here.mount == nil || l.isDenied(here.path) && l.isDenied(name) { // a link is hidden with its directory
		return "", unix.EACCES
	}
	l.links = append(l.links, followedLink{name, rest})
	target, err := l.readLink(l.at, link)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOENT) || err == nil && target == "" {
		return link, nil // it is a link no longer
	}
	return target, err
}
