package supervise

import (
	"encoding/binary"
	"errors"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/ask"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
)

// protected reports whether a deny or deny_write covers a file at the place.
func (s *Supervisor) protected(p place, isLink bool) bool {
	return p.carried != nil || s.Policy.Cursor(p.path).Protection(isLink) != nil
}

// adoptUmask gives this thread the caller's umask, so that default ACLs keep their meaning.
func (s *Supervisor) adoptUmask(c *call) error {
	umask, err := c.caller.umask()
	if err == nil && umask != s.umask {
		s.umask = umask
		unix.Umask(umask)
	}
	return err
}

// checkNewName returns nil if a new name may be made at the place.
func (s *Supervisor) checkNewName(p place, isLink bool) error {
	switch {
	case !s.protected(p, isLink):
		return nil
	case p.kind() != 0:
		// This is what lets "mkdir -p" pass through a protected directory.
		return unix.EEXIST
	}
	return unix.EACCES
}

// create serves mkdir, mknod and symlink.
func (s *Supervisor) create(c *call) error {
	p, err := s.locate(c, c.at, false)
	if err != nil {
		return err
	}
	defer func() { p.close() }()
	if err := s.checkNewName(p, c.op == opSymlink); err != nil {
		return err
	}
	if err := s.approveNew(&p, c, c.op == opSymlink); err != nil {
		return err
	}
	if c.op == opSymlink {
		return unix.Symlinkat(c.text, p.dir, p.spelled())
	}
	if err := s.adoptUmask(c); err != nil {
		return err
	}
	if c.op == opMkdir {
		return unix.Mkdirat(p.dir, p.spelled(), c.mode)
	}
	return unix.Mknodat(p.dir, p.spelled(), c.mode, int(uint32(c.numbers[0])))
}

func (s *Supervisor) link(c *call) error {
	if c.flags&^(unix.AT_SYMLINK_FOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return unix.EINVAL
	}
	from, err := s.locateFile(c, c.flags&unix.AT_SYMLINK_FOLLOW != 0)
	if err != nil {
		return err
	}
	defer func() { from.close() }()
	to, err := s.locate(c, c.to, false)
	if err != nil {
		return err
	}
	defer func() { to.close() }()
	if s.protected(from, false) || s.asked(from) != s.asked(to) {
		// As from the mount that covers it. Programs then copy what they may read.
		return unix.EXDEV
	}
	isLink := from.kind() == unix.S_IFLNK
	if err := s.checkNewName(to, isLink); err != nil {
		return err
	}
	// Under its new name the file might be read and written with no question.
	if err := s.approveExisting(&from, c, "make a link to", ask.Read|ask.Write); err != nil {
		return err
	}
	if err := s.approveNew(&to, c, isLink); err != nil {
		return err
	}
	file, err := from.pin()
	if err != nil {
		return err
	}
	defer unix.Close(file)
	return unix.Linkat(s.ownFiles, strconv.Itoa(file), to.dir, to.spelled(), unix.AT_SYMLINK_FOLLOW)
}

// remove serves unlink and rmdir. A mount point protects everything but a link.
func (s *Supervisor) remove(c *call) error {
	p, err := s.locate(c, c.at, false)
	if err != nil {
		return err
	}
	defer func() { p.close() }()
	switch {
	case p.kind() == unix.S_IFLNK && s.protected(p, true):
		return unix.EACCES
	case !s.asked(p) && (c.flags&unix.AT_REMOVEDIR != 0 || !s.protectsLinks):
		return errContinue
	case !s.asked(p):
		return s.stage.Unlink(p.dir, p.spelled(), c.flags)
	case leadsToGrant(s.Policy, p.path):
		return unix.EBUSY
	}
	if err := s.approveExisting(&p, c, "delete", ask.Write); err != nil {
		return err
	}
	return unix.Unlinkat(p.dir, p.spelled(), c.flags)
}

func (s *Supervisor) bind(c *call) error {
	name := inner.SocketPath(c.text)
	if name == "" {
		// Should the address become a path, Landlock refuses it.
		return errContinue
	}
	p, err := s.locate(c, operand{unix.AT_FDCWD, name}, false)
	if err != nil {
		return err
	}
	defer p.close()
	if err := s.checkNewName(p, false); errors.Is(err, unix.EEXIST) {
		return unix.EADDRINUSE
	} else if err != nil {
		return err
	}
	umask, err := c.caller.umask()
	if err != nil {
		return err
	}
	socket, err := unix.PidfdGetfd(c.caller.pidfd, c.at.dir, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	cwd, err := c.caller.file(unix.AT_FDCWD)
	if err != nil {
		return err
	}
	defer unix.Close(cwd)

	// The socket keeps the text of its address, and programs hand that on to their clients.
	if s.leadsStageTo(p, c, cwd, name) {
		return s.stage.Bind(socket, cwd, c.text, umask)
	}
	return s.stage.Bind(socket, p.dir, string(binary.NativeEndian.AppendUint16(nil, unix.AF_UNIX))+p.spelled(), umask)
}

// leadsStageTo reports whether a path leads the stage from cwd to the place
// that it led the caller to. It does unless /proc or a chroot had a part in it.
func (s *Supervisor) leadsStageTo(p place, c *call, cwd int, name string) bool {
	start, err := duplicate(cwd)
	if err != nil {
		return false
	}
	again, err := (&lookup{Supervisor: s, call: c, at: start, asStage: true}).finish(name, false)
	if err != nil {
		return false
	}
	again.close()
	return again.path == p.path
}
