package supervise

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/ask"
	"github.com/cordonc/cordonc/policy"
)

func (c *call) has(flags int) bool { return c.flags&flags == flags }

// followsLast reports whether an open goes through a link at the end of its path.
func (c *call) followsLast() bool {
	return !c.has(unix.O_CREAT|unix.O_EXCL) && (!c.has(unix.O_NOFOLLOW) || strings.HasSuffix(c.at.path, "/"))
}

// onlyReads reports whether an open neither writes nor makes a file.
func (c *call) onlyReads() bool { return c.flags&writingFlags == 0 }

// landlockDecides reports whether Landlock would refuse the open wherever the supervisor might, even if its arguments changed.
func (w *worker) landlockDecides() bool {
	c := &w.call
	// Flags in memory could become O_RDONLY|O_TRUNC, which Landlock may allow.
	if c.redirected || c.flagsInMemory {
		return false
	}
	return c.flags&unix.O_ACCMODE == unix.O_WRONLY || w.Judges == Writes && (c.flags&unix.O_ACCMODE == unix.O_RDWR || !c.has(unix.O_TRUNC))
}

func (w *worker) open() error {
	c := &w.call
	switch {
	case c.has(unix.O_PATH) && !c.flagsInMemory, c.onlyReads() && w.landlockDecides():
		return errContinue
	case w.Judges == Attributes && !c.redirected:
		if p, err := w.find(c.at, c.followsLast()); err == nil && w.isOwnTerminal(&p) {
			return w.openExisting(&p)
		}
		return errContinue
	case c.has(unix.O_CREAT | unix.O_DIRECTORY):
		return unix.EINVAL
	case c.has(unix.O_CREAT):
		return w.openOrCreate()
	}
	p, err := w.find(c.at, c.followsLast())
	switch {
	case err != nil:
		return err
	case c.has(unix.O_DIRECTORY) && !p.isDir():
		return unix.ENOTDIR
	case c.has(unix.O_PATH):
		return w.givePath(&p)
	case c.has(unix.O_TMPFILE):
		return w.openUnnamed(&p)
	}
	return w.openExisting(&p)
}

func (w *worker) openOrCreate() error {
	c := &w.call
	w.lock(w.names.RLocker())
	p, err := w.locate(c.at, c.followsLast())
	switch {
	case err != nil:
		return err
	case w.isUnguarded(&p) && w.landlockDecides():
		return errContinue
	case p.slash != "":
		return unix.EISDIR
	case p.exists() && !c.has(unix.O_EXCL):
		w.unlock()
		if err := w.pin(&p, c.followsLast()); errors.Is(err, unix.ENOENT) {
			return errRetry
		} else if err != nil {
			return err
		}
		return w.openExisting(&p)
	}
	if err := w.mayMake(&p, "create", false); err != nil {
		return err
	}
	state, err := w.adoptUmask()
	if err != nil {
		return err
	}
	if !w.caller.hasFreeDescriptor(state) {
		return unix.EMFILE
	}
	fd, err := w.hold(unix.Openat(p.dir, p.name, c.flags|unix.O_EXCL|unix.O_CLOEXEC, c.mode))
	if errors.Is(err, unix.EEXIST) && !c.has(unix.O_EXCL) {
		return errRetry
	} else if err != nil {
		return err
	}
	w.restoreMode(fd)
	if w.asks {
		w.allowReadingBack(&p)
	}
	if err = w.give(fd); errors.Is(err, unix.EMFILE) {
		_ = unix.Unlinkat(p.dir, p.name, 0) // another thread has taken the last descriptor
	}
	return err
}

// openUnnamed serves O_TMPFILE.
func (w *worker) openUnnamed(dir *place) error {
	view := w.look(dir)
	if view.Asks() {
		return unix.EOPNOTSUPP // a file with no name cannot be asked about, and programs have a way without
	}
	if err := refusal(view); err != nil {
		return err
	}
	if _, err := w.adoptUmask(); err != nil {
		return err
	}
	fd, err := w.hold(unix.Openat(dir.file, ".", w.call.flags|unix.O_CLOEXEC, w.call.mode))
	if err != nil {
		return err
	}
	w.restoreMode(fd)
	return w.give(fd)
}

// openNeeds returns what an open asks for, and the word for that.
func openNeeds(flags int, isDir bool) (ask.Needs, string) {
	switch mode := flags & unix.O_ACCMODE; {
	case mode == unix.O_WRONLY:
		return ask.Write, "write"
	case mode != unix.O_RDONLY || flags&unix.O_TRUNC != 0:
		return ask.Read | ask.Write, "read and write"
	case isDir:
		return ask.Read, "list"
	}
	return ask.Read, "read"
}

// openExisting opens a pinned file as the call asks, and hands it over.
func (w *worker) openExisting(p *place) error {
	c := &w.call
	switch {
	case p.isLink():
		return unix.ELOOP
	case p.isDir() && !c.onlyReads():
		return unix.EISDIR
	case (p.mount == nil || w.isUnguarded(p)) && w.landlockDecides():
		return errContinue
	}
	if err := w.mayOpen(p); err != nil {
		return err
	}
	fd, err := w.openFile(p)
	if err != nil {
		return err
	}
	if !c.has(unix.O_TRUNC) || p.kind != unix.S_IFREG || p.mount != nil && p.mount.system == unix.PROC_SUPER_MAGIC {
		return w.give(fd)
	}

	// The file is emptied only once the descriptor has arrived.
	writable := fd
	if mode := c.flags & unix.O_ACCMODE; mode != unix.O_WRONLY && mode != unix.O_RDWR || p.attributes&unix.STATX_ATTR_APPEND != 0 {
		if writable, err = w.reopen(p.file, unix.O_WRONLY); err != nil {
			return err
		}
	}
	if err := w.give(fd); err != nil {
		return err
	}
	return unix.Ftruncate(writable, 0)
}

// mayOpen returns nil if the call may open the pinned file, and gets the place ready for that.
func (w *worker) mayOpen(p *place) error {
	needs, action := openNeeds(w.call.flags, p.isDir())
	if p.mount == nil {
		return w.mayReopen(p, needs)
	}
	switch view := w.look(p); {
	case needs == ask.Read && w.isAbsent(p, view):
		return unix.ENOENT
	case view.Access == policy.NoAccess:
		return unix.EACCES
	case view.Asks() && p.kind != unix.S_IFREG && p.kind != unix.S_IFDIR && p.kind != unix.S_IFIFO:
		return unix.EACCES
	case view.Asks() && (needs == ask.Read || p.kind == unix.S_IFIFO):
		return w.approve(action, view, needs, p.isDir()) // the read-only mount will do
	case needs == ask.Read:
		return nil
	case p.kind != unix.S_IFREG && view.Access < policy.CanWrite:
		return unix.EACCES
	default:
		return w.mayChange(p, view, action, needs)
	}
}

// mayReopen judges a file that has no name in the sandbox. If it has one outside, the caller
// may open it only in ways that it has it open already, by this descriptor or as a standard stream.
func (w *worker) mayReopen(p *place, needs ask.Needs) error {
	if !p.isDescriptor {
		return unix.EACCES
	}
	if w.isAnonymous(p) {
		return nil
	}
	needs &^= heldAccess(p.file) | w.streamAccess(p.fileInfo)
	for stream := 0; stream <= 2 && needs != 0; stream++ {
		if fd, err := w.hold(w.caller.file(stream)); err == nil {
			if info, _ := w.stat(fd, ""); info.sameFile(p.fileInfo) {
				needs &^= heldAccess(fd)
			}
		}
	}
	if needs != 0 {
		return unix.EACCES
	}
	return nil
}

// isAnonymous reports whether a file never had a name, like a pipe or a memfd.
func (w *worker) isAnonymous(p *place) bool {
	if !strings.HasPrefix(p.path, "/memfd:") {
		return !strings.HasPrefix(p.path, "/")
	}
	sample, err := w.hold(unix.MemfdCreate("", unix.MFD_CLOEXEC))
	if err != nil {
		return false
	}
	info, _ := w.stat(sample, "")
	return info.mountID == p.mountID
}

// heldAccess returns what a descriptor is open for.
func heldAccess(fd int) ask.Needs {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
	if err != nil || flags&unix.O_PATH != 0 {
		return 0
	}
	return [...]ask.Needs{unix.O_RDONLY: ask.Read, unix.O_WRONLY: ask.Write, unix.O_RDWR: ask.Read | ask.Write, 3: 0}[flags&unix.O_ACCMODE]
}

// openFile opens a pinned file in the way that its kind needs, without truncating it.
func (w *worker) openFile(p *place) (fd int, err error) {
	switch flags := w.call.flags; {
	case p.kind == unix.S_IFCHR || p.kind == unix.S_IFBLK:
		return w.openDevice(p)
	case p.kind == unix.S_IFIFO && flags&unix.O_NONBLOCK == 0:
		if !w.standAside(func() { fd, err = w.reopen(p.file, flags) }) {
			return -1, unix.ENFILE
		}
		return fd, err
	case p.mount == nil:
	case w.hasStandIn(p.path):
		return w.openStandIn(w.Host.StandIns[p.path])
	case p.mount.system == unix.PROC_SUPER_MAGIC:
		return w.openInProc(p)
	case p.mount.system == unix.CGROUP2_SUPER_MAGIC && !w.call.onlyReads():
		return w.openByStage(p) // a write is judged by the opener's namespace
	}
	return w.reopen(p.file, w.call.flags)
}

// give makes a copy of fd the result of the call.
func (w *worker) give(fd int) (err error) {
	w.value, err = w.listener.install(w.call.id, fd, w.call.flags)
	return err
}

// givePath serves openat2 with O_PATH. Older kernels cannot hand such a descriptor over. One for
// reading then stands in for it, or else the caller is told to use openat, as on a still older kernel.
func (w *worker) givePath(p *place) error {
	if p.isDescriptor {
		return unix.ENOSYS
	}
	if err := w.give(p.file); !errors.Is(err, unix.EBADF) {
		return err
	}
	if view := w.look(p); view.Asks() || view.Access == policy.NoAccess || !p.isDir() && p.kind != unix.S_IFREG {
		return unix.ENOSYS
	}
	w.call.flags &= unix.O_CLOEXEC
	fd, err := w.openFile(p)
	if err != nil {
		return unix.ENOSYS
	}
	return w.give(fd)
}

// execute refuses a hidden program. Nobody can execute one for the caller, so a
// second thread can still swap the path. Scripts are safe: their interpreter has to open them.
func (w *worker) execute() error {
	p, err := w.findOperand(!w.call.has(unix.AT_SYMLINK_NOFOLLOW))
	switch {
	case errors.Is(err, errRetry):
		return err
	case err == nil && p.mount != nil && w.look(&p).Access == policy.NoAccess:
		return unix.EACCES
	}
	return errContinue
}
