package supervise

import (
	"errors"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

const (
	knownResolveFlags = unix.RESOLVE_NO_XDEV | unix.RESOLVE_NO_MAGICLINKS | unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_BENEATH | unix.RESOLVE_IN_ROOT
	// maxLinks is the kernel's MAXSYMLINKS.
	maxLinks = 40
)

// place is a name in a directory that is held open, so that it stays the name that was judged.
type place struct {
	dir int
	// name is "." for the directory itself, and "" if dir is a file that only a descriptor led to.
	name string
	// slash is "/" if the path ended in one, and so has to be a directory.
	slash string
	// path is clean, absolute and without links, in the command's view.
	path string
	// seen is the kind of the file, if locating it has shown that.
	seen uint32
	// carried is the rule on the name of a link that led here, if an ask block shows both.
	carried *policy.Rule
}

func (p place) close() { _ = unix.Close(p.dir) }

// spelled is the name to give the kernel.
func (p place) spelled() string { return p.name + p.slash }

// kind returns the S_IFMT bits of the file, or 0 if there is none.
func (p place) kind() uint32 {
	if p.seen != 0 {
		return p.seen
	}
	var info unix.Stat_t
	if unix.Fstatat(p.dir, p.name, &info, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != nil {
		return 0
	}
	return info.Mode & unix.S_IFMT
}

// pin returns an O_PATH descriptor for the file, or for the link if it is one.
func (p place) pin() (int, error) {
	if p.name == "" {
		return duplicate(p.dir)
	}
	if p.slash != "" && p.kind() != unix.S_IFDIR {
		return -1, unix.ENOTDIR
	}
	return unix.Openat(p.dir, p.name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
}

// lookup resolves one path as the caller would. The kernel is never left to follow a
// link: it would take "/" and /proc/self to be the supervisor's.
type lookup struct {
	*Supervisor
	call *call
	from operand
	// at is the directory reached so far.
	at    int
	links int
	// inOwnProc is true while at lies in the host's /proc, under the caller's directory.
	inOwnProc bool
	// asStage is true to start from the sandbox's root, whichever the caller has taken.
	asStage bool
}

// locate resolves all of a path but its last name, and that too if it is a link to follow.
func (s *Supervisor) locate(c *call, from operand, follow bool) (_ place, err error) {
	if from.path == "" {
		return place{}, unix.ENOENT
	}
	l := lookup{Supervisor: s, call: c, from: from, at: -1}
	if from.path[0] != '/' {
		if l.at, err = c.caller.file(from.dir); err != nil {
			return place{}, err
		}
	}
	p, err := l.finish(from.path, follow)
	if err == nil && l.links > 0 && s.asked(p) {
		p.carried = s.carriedTo(p, c, from)
	}
	return p, err
}

func (l *lookup) finish(text string, follow bool) (place, error) {
	found, err := l.resolve(text, follow)
	if err != nil {
		_ = l.move(-1, nil)
		return place{}, err
	}
	return l.named(found)
}

func duplicate(fd int) (int, error) { return unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0) }

// locateFile is locate for calls that take a descriptor in place of an empty path.
func (s *Supervisor) locateFile(c *call, follow bool) (place, error) {
	if c.at.path != "" || c.flags&unix.AT_EMPTY_PATH == 0 {
		return s.locate(c, c.at, follow)
	}
	fd, err := c.caller.file(c.at.dir)
	if err != nil {
		return place{}, err
	}
	return s.named(place{dir: fd})
}

// named gives a place its path. /proc is left to the kernel, because it looks different to each reader.
func (s *Supervisor) named(p place) (place, error) {
	dir, err := s.nameOf(p.dir)
	if p.path = path.Join(dir, p.name); err == nil && (!path.IsAbs(dir) || paths.Within(dir, "/proc")) {
		err = errContinue
	}
	if err != nil {
		p.close()
		return place{}, err
	}
	return p, nil
}

func (l *lookup) move(fd int, err error) error {
	if err == nil {
		if l.at >= 0 {
			_ = unix.Close(l.at)
		}
		l.at = fd
	}
	return err
}

func (l *lookup) resolve(text string, follow bool) (place, error) {
	trimmed := strings.TrimRight(text, "/")
	dirs, name := path.Split(trimmed)
	if name == "" || name == "." || name == ".." {
		dirs, name = text, "."
	}
	if err := l.enterAll(dirs); err != nil {
		return place{}, err
	}
	here := place{dir: l.at, name: name}
	if len(trimmed) < len(text) {
		here.slash = "/"
	}
	if follow {
		here.seen = here.kind()
	}
	if here.seen != unix.S_IFLNK {
		return here, nil
	}
	target, err := l.cross(name)
	if err != nil || target == "" {
		return place{dir: l.at}, err
	}
	return l.resolve(target+here.slash, true)
}

// enterAll moves through a path of directories.
func (l *lookup) enterAll(dirs string) error {
	if strings.HasPrefix(dirs, "/") {
		if err := l.move(l.root()); err != nil {
			return err
		}
		dirs, l.inOwnProc = strings.TrimLeft(dirs, "/"), false
	}
	if dirs == "" {
		return nil
	}
	err := l.enter(dirs, unix.RESOLVE_BENEATH)
	if !errors.Is(err, unix.ELOOP) && !errors.Is(err, unix.EXDEV) && !errors.Is(err, unix.EAGAIN) {
		return err
	}
	for name := range strings.SplitSeq(dirs, "/") {
		if err := l.step(name); err != nil {
			return err
		}
	}
	return nil
}

func (l *lookup) enter(dirs string, resolve uint64) error {
	resolve |= unix.RESOLVE_NO_SYMLINKS | l.call.resolve&unix.RESOLVE_NO_XDEV
	return l.move(unix.Openat2(l.at, dirs, &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: resolve}))
}

func (l *lookup) step(name string) error {
	switch name {
	case "":
		return nil
	case "..":
		return l.ascend()
	}
	if err := l.enter(name, 0); !errors.Is(err, unix.ELOOP) {
		return err
	}
	target, err := l.cross(name)
	if err != nil {
		return err
	}
	return l.enterAll(target)
}

// top returns the directory that ".." does not leave.
func (l *lookup) top() (int, error) {
	switch {
	case l.call.resolve&(unix.RESOLVE_BENEATH|unix.RESOLVE_IN_ROOT) != 0:
		return l.call.caller.file(l.from.dir)
	case l.asStage:
		return duplicate(l.sandboxRoot)
	}
	return l.call.caller.root()
}

func (l *lookup) root() (int, error) {
	if l.call.resolve&unix.RESOLVE_BENEATH != 0 {
		return -1, unix.EXDEV
	}
	return l.top()
}

func (l *lookup) ascend() error {
	if l.inOwnProc {
		return errContinue
	}
	top, err := l.top()
	if err != nil {
		return err
	}
	defer unix.Close(top)
	limit, limitErr := l.nameOf(top)
	here, err := l.nameOf(l.at)
	switch {
	case err != nil || limitErr != nil:
		return errors.Join(err, limitErr)
	case here != limit:
		return l.enter("..", 0)
	case l.call.resolve&unix.RESOLVE_BENEATH != 0:
		return unix.EXDEV
	}
	return nil
}

// cross returns a link's target, or "" if the link is one of /proc's and has been followed.
// Of those, only the caller's own are: the supervisor may look into processes that the caller may not.
func (l *lookup) cross(link string) (string, error) {
	if l.links++; l.links > maxLinks || l.call.resolve&unix.RESOLVE_NO_SYMLINKS != 0 {
		return "", unix.ELOOP
	}
	var system unix.Statfs_t
	if err := unix.Fstatfs(l.at, &system); err != nil {
		return "", err
	}
	switch {
	case system.Type != unix.PROC_SUPER_MAGIC:
		return l.readLink(l.at, link)
	case l.call.resolve != 0 || l.asStage:
	case l.inOwnProc:
		l.inOwnProc = false
		return "", l.move(unix.Openat(l.at, link, unix.O_PATH|unix.O_CLOEXEC, 0))
	case link == "self" || link == "thread-self":
		l.inOwnProc = true
		return "", l.move(duplicate(l.call.caller.proc))
	}
	return "", errContinue
}
