package supervise

import (
	"errors"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// followsLast reports whether an open goes through a link at the end of its path.
func (c *call) followsLast() bool {
	const exclusive = unix.O_CREAT | unix.O_EXCL
	return c.flags&unix.O_NOFOLLOW == 0 && c.flags&exclusive != exclusive
}

// onlyReads reports whether an open neither writes nor makes a file.
func (c *call) onlyReads() bool {
	return c.flags&(unix.O_ACCMODE|unix.O_CREAT|unix.O_TRUNC) == unix.O_RDONLY
}

// isPlainRead recognises, with one system call, how programs that walk a tree open its files: one name, which
// is no link, for reading, where Landlock has a rule. Nothing here is verified, since a call may always continue.
func (s *Supervisor) isPlainRead(c *call) bool {
	name := c.at.path
	if !s.asks || c.op != opOpen || !c.onlyReads() || c.followsLast() || name == ".." || strings.Contains(name, "/") {
		return false
	}
	dir, err := s.readLink(c.caller.linkTo(c.at.dir), "")
	if err != nil || !path.IsAbs(dir) {
		return false
	}
	file := path.Join(dir, name)
	if s.inTree(file, true) {
		return true
	}
	view := s.Policy.Look(file)
	return view.Grant != nil && !view.Asks() && !view.Private()
}

func (s *Supervisor) open(c *call) error {
	creates := c.flags&unix.O_CREAT != 0
	if !creates && !s.asks || c.flags&unix.O_PATH != 0 {
		return errContinue
	}
	p, err := s.locate(c, c.at, c.followsLast())
	if err != nil {
		return err
	}
	defer p.close()
	if p.name == "" {
		return errContinue
	}
	if s.asks {
		switch view := s.look(p); {
		case view.Asks():
			return s.openAsked(c, p, view)
		case s.lacksLandlockRule(view, p) && (!creates || p.kind() == unix.S_IFIFO):
			return s.openExisting(c, p)
		case !creates:
			return errContinue
		}
	}
	if err := s.checkNewName(p, false); errors.Is(err, unix.EEXIST) {
		return errContinue
	} else if err != nil {
		return err
	}
	if err := s.adoptUmask(c); err != nil {
		return err
	}
	err = s.openFor(c, p, unix.O_EXCL)
	if !errors.Is(err, unix.EEXIST) || c.flags&unix.O_EXCL != 0 {
		return err
	}
	// A FIFO would block, and a device such as /dev/tty depends on who opens it. A regular
	// file is opened here, because the caller could not make it again if it went meanwhile.
	if kind := p.kind(); kind != unix.S_IFREG && kind != 0 {
		return errContinue
	}
	return s.openFor(c, p, 0)
}

// openExisting opens a file that Landlock keeps from the command.
func (s *Supervisor) openExisting(c *call, p place) error {
	if p.kind() != unix.S_IFIFO || c.flags&unix.O_NONBLOCK != 0 {
		return s.openFor(c, p, 0)
	}
	fifo, err := p.pin()
	if err != nil {
		return err
	}
	s.fifos.open(s.listener, c.id, fifo, c.flags)
	return errAnswered
}

// openFor opens the file at a place as the call asks, and hands it over.
func (s *Supervisor) openFor(c *call, p place, more int) error {
	if p.slash != "" {
		if c.flags&unix.O_CREAT != 0 {
			return unix.EISDIR
		}
		more |= unix.O_DIRECTORY
	}
	if c.flags&unix.O_TMPFILE == unix.O_TMPFILE {
		if err := s.adoptUmask(c); err != nil {
			return err
		}
	}
	fd, err := unix.Openat(p.dir, p.name, c.flags|more|unix.O_NOFOLLOW|unix.O_NOCTTY|unix.O_CLOEXEC, c.mode)
	if err != nil {
		return err
	}
	return s.listener.give(c.id, fd, c.flags)
}
