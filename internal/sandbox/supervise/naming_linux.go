package supervise

import (
	"path"
	"strconv"

	"golang.org/x/sys/unix"
)

// nameOf returns the path of an open file, from the root of the mount namespace that it was opened in.
//
// Finding a descriptor's link in /proc costs more than reading it, and the same few numbers come up
// again and again. So the links are held open. Each reads as whatever file has its number at the time.
func (s *Supervisor) nameOf(fd int) (string, error) {
	const mostHeld = 16
	link, held := s.ownLinks[fd]
	if !held {
		if len(s.ownLinks) == mostHeld {
			s.closeOwnLinks()
		}
		var err error
		if link, err = unix.Openat(s.ownFiles, strconv.Itoa(fd), unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err != nil {
			return "", err
		}
		s.ownLinks[fd] = link
	}
	return s.readLink(link, "")
}

func (s *Supervisor) closeOwnLinks() {
	for _, link := range s.ownLinks {
		_ = unix.Close(link)
	}
	clear(s.ownLinks)
}

func (s *Supervisor) readLink(dir int, name string) (string, error) {
	n, err := unix.Readlinkat(dir, name, s.buffer)
	if err != nil {
		return "", err
	}
	return string(s.buffer[:n]), nil
}

// absolute returns a path as the call spells it, after the name of the directory that it starts from.
func (s *Supervisor) absolute(c *call, from operand) (string, error) {
	if path.IsAbs(from.path) {
		return from.path, nil
	}
	dir, err := c.caller.file(from.dir)
	if err != nil {
		return "", err
	}
	defer unix.Close(dir)
	start, err := s.nameOf(dir)
	return start + "/" + from.path, err
}
