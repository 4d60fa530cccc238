package supervise

import (
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/ask"
	"github.com/cordonc/cordonc/policy"
)

// changeAttributes serves truncate, chmod, chown, utimensat and setxattr. Outside an ask block, the mounts decide.
func (s *Supervisor) changeAttributes(c *call) error {
	p, err := s.locateFile(c, c.flags&unix.AT_SYMLINK_NOFOLLOW == 0)
	if err != nil {
		return err
	}
	defer func() { p.close() }()
	// An approved write has given the command a descriptor that needs no help.
	var mount unix.Statfs_t
	if !s.asked(p) || p.name == "" && unix.Fstatfs(p.dir, &mount) == nil && mount.Flags&unix.ST_RDONLY == 0 {
		return errContinue
	}
	if c.op == opXattr {
		// cp and mv set a mode through an ACL first. After this error, unlike the mount's, they go on to chmod.
		return unix.EOPNOTSUPP
	}
	action := map[operation]string{opTruncate: "truncate", opChmod: "change the mode of", opChown: "change the owner of", opTimes: "change the times of"}[c.op]
	if err := s.approveExisting(&p, c, action, ask.Write); err != nil {
		return err
	}
	file, err := p.pin()
	if err != nil {
		return err
	}
	defer unix.Close(file)
	pinned := "/proc/thread-self/fd/" + strconv.Itoa(file)
	switch c.op {
	case opTruncate:
		if limit := s.Policy.Limits.FileSize.Value; limit > 0 && int64(c.numbers[0]) > int64(limit) {
			return unix.EFBIG
		}
		return unix.Truncate(pinned, int64(c.numbers[0]))
	case opChmod:
		return unix.Chmod(pinned, c.mode)
	case opChown:
		return unix.Chown(pinned, s.hostID(c.numbers[0], s.Policy.Host.UID), s.hostID(c.numbers[1], s.Policy.Host.GID))
	}
	if c.times == nil {
		return unix.UtimesNanoAt(unix.AT_FDCWD, pinned, nil, 0)
	}
	return unix.UtimesNanoAt(unix.AT_FDCWD, pinned, c.times[:], 0)
}

// hostID translates a user or group id of the sandbox, in which the caller may appear as root.
func (s *Supervisor) hostID(id uint64, own int) int {
	if s.CallerIsRootInside && uint32(id) == 0 {
		return own
	}
	return int(int32(id))
}

// access answers whether a file can be written. The read-only mount would say no,
// and an editor would then never try.
func (s *Supervisor) access(c *call) error {
	if c.mode&unix.W_OK == 0 {
		return errContinue
	}
	p, err := s.locateFile(c, c.flags&unix.AT_SYMLINK_NOFOLLOW == 0)
	if err != nil {
		return err
	}
	defer func() { p.close() }()
	view := s.look(p)
	if !view.Asks() || p.kind() == 0 {
		return errContinue
	}
	if verdict, _ := s.Policy.AskVerdict(view, policy.CanWrite, p.kind() == unix.S_IFDIR); verdict == policy.Deny {
		return unix.EACCES
	}
	if err := p.moveToHost(); err != nil {
		return err
	}
	return unix.Faccessat2(p.dir, p.name, c.mode, unix.AT_EACCESS|unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH)
}
