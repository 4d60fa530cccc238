package supervise

import (
	"bytes"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// caller is a thread of the command. Its descriptors keep naming that thread when its id is used again.
type caller struct {
	id int
	// proc is its directory in the host's /proc, and status the file in it.
	proc, status, pidfd int
	// shared is true if pidfd is another thread's, of the same process.
	shared bool
	// link is the entry in /proc of the descriptor linked, held open as in [Supervisor.nameOf].
	link, linked int
}

// callers remembers the threads that called lately.
type callers map[uint32]*caller

func (cs callers) get(thread uint32) (*caller, error) {
	const remembered = 32
	if c := cs[thread]; c != nil && c.alive() {
		return c, nil
	} else if c != nil || len(cs) >= remembered {
		cs.forget()
	}
	c := &caller{id: int(thread), proc: -1, status: -1, pidfd: -1, link: -1}
	if err := c.open(); err != nil {
		c.close()
		return nil, err
	}
	cs[thread] = c
	return c, nil
}

// guess is get without the check that a remembered thread is still the one with that id.
func (cs callers) guess(thread uint32) (*caller, error) {
	if c := cs[thread]; c != nil {
		return c, nil
	}
	return cs.get(thread)
}

func (cs callers) forget() {
	for _, c := range cs {
		c.close()
	}
	clear(cs)
}

func (c *caller) open() (err error) {
	if c.proc, err = unix.Open("/proc/"+strconv.Itoa(c.id), unix.O_PATH|unix.O_CLOEXEC, 0); err != nil {
		return err
	}
	if c.status, err = unix.Openat(c.proc, "status", unix.O_RDONLY|unix.O_CLOEXEC, 0); err != nil {
		return err
	}
	const pidfdThread = unix.O_EXCL
	if c.pidfd, err = unix.PidfdOpen(c.id, pidfdThread); err == nil {
		return nil
	}
	// Before Linux 6.9 only a whole process has one.
	process, err := c.statusField("\nTgid:\t", 10)
	if err == nil {
		c.shared = process != c.id
		c.pidfd, err = unix.PidfdOpen(process, 0)
	}
	return err
}

func (c *caller) close() {
	for _, fd := range []int{c.proc, c.status, c.pidfd, c.link} {
		if fd >= 0 {
			_ = unix.Close(fd)
		}
	}
}

func (c *caller) alive() bool {
	if c.shared {
		return unix.Faccessat2(c.proc, "status", unix.F_OK, unix.AT_EACCESS) == nil
	}
	return unix.PidfdSendSignal(c.pidfd, 0, nil, 0) == nil
}

// statusField reads a number near the top of the status file. The kernel escapes the name above it.
func (c *caller) statusField(label string, base int) (int, error) {
	var buffer [256]byte
	n, err := unix.Pread(c.status, buffer[:], 0)
	if err != nil {
		return 0, err
	}
	_, rest, _ := bytes.Cut(buffer[:n], []byte(label))
	digits, _, _ := bytes.Cut(rest, []byte("\n"))
	value, err := strconv.ParseInt(string(digits), base, 32)
	return int(value), err
}

func (c *caller) umask() (int, error) { return c.statusField("\nUmask:\t", 8) }

// file returns a copy of one of the caller's descriptors, or its current directory.
func (c *caller) file(fd int) (int, error) {
	if fd == unix.AT_FDCWD {
		return unix.Openat(c.proc, "cwd", unix.O_PATH|unix.O_CLOEXEC, 0)
	}
	return unix.PidfdGetfd(c.pidfd, fd, 0)
}

// linkTo returns the link in /proc for what [caller.file] would copy, or -1. It stays the caller's to close.
func (c *caller) linkTo(fd int) int {
	if c.link >= 0 && c.linked == fd {
		return c.link
	}
	if c.link >= 0 {
		_ = unix.Close(c.link)
	}
	name := "cwd"
	if fd != unix.AT_FDCWD {
		name = "fd/" + strconv.Itoa(fd)
	}
	c.link, _ = unix.Openat(c.proc, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	c.linked = fd
	return c.link
}

func (c *caller) root() (int, error) {
	return unix.Openat(c.proc, "root", unix.O_PATH|unix.O_CLOEXEC, 0)
}

// read fills buffer from the caller's memory.
func (c *caller) read(address uint64, buffer []byte) error {
	if len(buffer) == 0 {
		return nil
	}
	local := []unix.Iovec{{Base: &buffer[0], Len: uint64(len(buffer))}}
	n, err := unix.ProcessVMReadv(c.id, local, []unix.RemoteIovec{{Base: uintptr(address), Len: len(buffer)}}, 0)
	if err == nil && n < len(buffer) {
		return unix.EFAULT
	}
	return err
}

// text copies a path from the caller's memory into buffer, which has room for the longest.
func (c *caller) text(address uint64, buffer []byte) (string, error) {
	const usualLength = 256
	page := uint64(os.Getpagesize())
	for done := 0; done < len(buffer); {
		// The page after the text's end may not exist.
		next := address + uint64(done)
		part := buffer[done:min(done+int(page-next%page), done+max(done*4, usualLength), len(buffer))]
		if err := c.read(next, part); err != nil {
			return "", err
		}
		if end := bytes.IndexByte(part, 0); end >= 0 {
			return string(buffer[:done+end]), nil
		}
		done += len(part)
	}
	return "", unix.ENAMETOOLONG
}
