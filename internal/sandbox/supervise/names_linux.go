package supervise

import (
	"errors"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/ask"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/policy"
)

// adoptUmask gives this thread the caller's umask, so that default ACLs keep their meaning.
// It returns the status that it read that from.
func (w *worker) adoptUmask() (status, error) {
	state, err := w.caller.status(w.buffer[:])
	if umask := int(state.number("Umask", 0, 8)); w.sharedUmask >= 0 {
		w.umask, w.call.mode = umask, w.call.mode&^uint32(umask)
	} else if err == nil && umask != w.umask {
		w.umask = umask
		unix.Umask(umask)
	}
	return state, err
}

// lostMode returns the bits that a shared umask takes from a new file, and the caller's would have left.
func (w *worker) lostMode() uint32 { return w.call.mode & uint32(max(w.sharedUmask, 0)) }

// restoreMode gives those back to a file that has just been made.
func (w *worker) restoreMode(fd int) {
	var info unix.Stat_t
	if w.lostMode() != 0 && unix.Fstat(fd, &info) == nil {
		_ = unix.Fchmodat(w.ownFiles, strconv.Itoa(fd), info.Mode&^unix.S_IFMT|w.lostMode(), 0)
	}
}

// made is restoreMode after a call that makes a name, and passes on its result.
func (w *worker) made(p *place, result error) error {
	if result == nil && w.lostMode() != 0 {
		if fd, err := w.hold(w.openPath(p.dir, p.name, unix.O_NOFOLLOW, 0)); err == nil {
			w.restoreMode(fd)
		}
	}
	return result
}

// create serves mkdir, mknod and symlink.
func (w *worker) create() error {
	c := &w.call
	w.lock(w.names.RLocker())
	p, err := w.locate(c.at, false)
	if err != nil {
		return err
	}
	if w.isUnguarded(&p) && (c.op != opSymlink || !w.steadiesPaths()) {
		return errContinue
	}
	if c.op == opSymlink {
		if err := w.mayMake(&p, "make the link", true); err != nil {
			return err
		}
		return unix.Symlinkat(c.text, p.dir, p.spelled())
	}
	if _, err := w.adoptUmask(); err != nil {
		return err
	}
	if c.op == opMkdir {
		if err := w.mayMake(&p, "make the directory", false); err != nil {
			return err
		}
		return w.made(&p, unix.Mkdirat(p.dir, p.spelled(), c.mode))
	}
	if err := w.mayMake(&p, "create", false); err != nil {
		return err
	}
	return w.made(&p, unix.Mknodat(p.dir, p.spelled(), c.mode, int(uint32(c.numbers[0]))))
}

func (w *worker) link() error {
	c := &w.call
	if c.flags&^(unix.AT_SYMLINK_FOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return unix.EINVAL
	}
	w.lock(w.names.RLocker())
	from, err := w.findOperand(c.has(unix.AT_SYMLINK_FOLLOW))
	if err != nil {
		return err
	}
	to, err := w.locate(c.to, false)
	if err != nil {
		return err
	}
	view := w.look(&from)
	switch {
	case to.exists():
		return unix.EEXIST
	case view.Rule != nil, view.Asks() != w.look(&to).Asks(), !view.Asks() && view.Access < policy.CanWrite:
		// As from a mount that covered it. Programs then copy what they may read.
		return unix.EXDEV
	}
	// Under its new name the file might be read and written with no question.
	if err := w.mayChange(&from, view, "make a link to", ask.Read|ask.Write); err != nil {
		return err
	}
	if err := w.mayMake(&to, "make the link", from.isLink()); err != nil {
		return err
	}
	return unix.Linkat(w.ownFiles, strconv.Itoa(from.file), to.dir, to.spelled(), unix.AT_SYMLINK_FOLLOW)
}

// remove serves unlink and rmdir.
func (w *worker) remove() error {
	c := &w.call
	if c.flags&^unix.AT_REMOVEDIR != 0 {
		return unix.EINVAL
	}
	w.lock(w.names.RLocker())
	p, err := w.locate(c.at, false)
	switch {
	case err != nil:
		return err
	case w.isUnguarded(&p):
		return errContinue
	case !p.exists():
		return unix.ENOENT
	case !p.isEntry():
		return unix.Unlinkat(p.dir, p.name, c.flags) // for its error
	case p.isDir() && c.flags == 0:
		return unix.EISDIR
	}
	view := w.look(&p)
	switch {
	case w.isMountedOn(&p, view), view.Asks() && leadsToGrant(w.Policy, p.path):
		return unix.EBUSY
	case p.isLink() && w.guardsLink(&p):
		return unix.EACCES
	}
	if err := w.mayChange(&p, view, "delete", ask.Write); err != nil {
		return err
	}
	return unix.Unlinkat(p.dir, p.spelled(), c.flags)
}

func (w *worker) bind() error {
	c := &w.call
	name := inner.SocketPath(c.data)
	if name == "" {
		return w.bindUnnamed()
	}
	// The stage looks the path up again, so no name may change meanwhile.
	w.lock(&w.names)
	p, err := w.locate(operand{unix.AT_FDCWD, name}, false)
	switch {
	case err != nil:
		return err
	case (w.isUnguarded(&p) || w.Judges == Nothing) && (!w.Sockets.Pathname || w.isPrivate(&p)):
		return errContinue
	case !p.exists() && w.look(&p).Asks():
		return unix.EROFS
	}
	if err := w.mayMake(&p, "", false); errors.Is(err, unix.EEXIST) {
		return unix.EADDRINUSE
	} else if err != nil {
		return err
	}
	if _, err := w.adoptUmask(); err != nil {
		return err
	}
	socket, err := w.socket()
	if err != nil {
		return err
	}
	// The socket keeps the text of its address, and programs hand that on to their clients.
	dir, address := p.start, c.data
	if p.unsteady || w.chrooted.Load() || w.isUnguarded(&p) && !w.steadiesPaths() {
		dir, address = p.dir, unixAddress(p.spelled())
	}
	if err := w.stage.Bind(socket.fd, dir, address, w.umask); err != nil {
		return err
	}
	return w.boundAt(&p)
}
