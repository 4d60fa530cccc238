//go:build linux || darwin

package run

import (
	"fmt"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/inner"
)

// firstActivatedFD is where a service manager puts the first socket, as sd_listen_fds(3) has it.
const firstActivatedFD = 3

// activation hands the command the sockets that a service manager has given this process, for [Cmd.AsService].
type activation struct{ files []*os.File }

// take must come before any process is started, which would inherit the sockets.
func (a *activation) take(s *session) error {
	env := s.Policy.Host.Env
	if !s.AsService || env["LISTEN_PID"] != strconv.Itoa(os.Getpid()) {
		return nil
	}
	count, err := strconv.ParseUint(env["LISTEN_FDS"], 10, 16)
	if err != nil {
		return fmt.Errorf("LISTEN_FDS must be a number of descriptors, and is %q", env["LISTEN_FDS"])
	}
	for fd := firstActivatedFD; fd < firstActivatedFD+int(count); fd++ {
		if err := checkActivated(fd, s.Policy.Network.Shared()); err != nil {
			return err
		}
		unix.CloseOnExec(fd)
		a.files = append(a.files, os.NewFile(uintptr(fd), "activated socket"))
	}
	return nil
}

// checkActivated refuses a descriptor through which the command could reach more than its clients.
func checkActivated(fd int, networkIsOpen bool) error {
	// What this process has opened itself closes on exec, and what it inherited cannot.
	var info unix.Stat_t
	if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err != nil || flags&unix.FD_CLOEXEC != 0 || unix.Fstat(fd, &info) != nil {
		return fmt.Errorf("LISTEN_FDS counts descriptor %d, which was not passed", fd)
	}
	kind, _ := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE)
	address, _ := unix.Getsockname(fd)
	_, isIPv4 := address.(*unix.SockaddrInet4)
	_, isIPv6 := address.(*unix.SockaddrInet6)
	switch {
	case info.Mode&unix.S_IFMT == unix.S_IFIFO, kind == unix.SOCK_STREAM, kind == unix.SOCK_SEQPACKET && !isIPv4 && !isIPv6:
		return nil
	case isIPv4 || isIPv6:
		if networkIsOpen {
			return nil
		}
		return setupError("use a stream socket, or set allow_network", "activated descriptor %d is a datagram socket, which could send to any host", fd)
	}
	return setupError("grant it in the policy, and let the command open it", "activated descriptor %d is neither a pipe nor a socket for connections", fd)
}

// attach comes after that of the limits, whose descriptors come first.
func (a *activation) attach(s *session) error {
	if len(a.files) == 0 {
		return nil
	}
	for i, file := range a.files {
		s.files.handOver(s.spec.FirstActivatedFD()+i, file)
	}
	s.spec.Activated = uint16(len(a.files))
	s.spec.Env = slices.DeleteFunc(s.spec.Env, named(inner.ListenPID))
	setEnv(s, "LISTEN_FDS", strconv.Itoa(len(a.files)))
	if names, set := s.Policy.Host.Env["LISTEN_FDNAMES"]; set {
		setEnv(s, "LISTEN_FDNAMES", names)
	}
	return nil
}

func (*activation) detach(*session) error { return nil }

// adoptsOrphans reports whether this is the first process of a container. The stage reaps
// the command's orphans, but those of a health check or of docker exec come here.
func (s *session) adoptsOrphans() bool { return s.AsService && os.Getpid() == 1 }

// reapOrphans leaves the session's own children to those who wait for them.
func (s *session) reapOrphans() {
	entries, _ := os.ReadDir("/proc") // The next orphan brings another try.
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != s.launcher.Process.Pid && !s.janitor.Is(pid) {
			_, _ = unix.Wait4(pid, nil, unix.WNOHANG, nil)
		}
	}
}
