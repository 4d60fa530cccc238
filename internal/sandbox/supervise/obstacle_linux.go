package supervise

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/inner"
)

// FindObstacle returns what would keep a supervisor in this process from working, or nil.
// It takes three system calls, unless the process is itself under a syscall filter.
func FindObstacle() *Obstacle { return findObstacle(tryCalls) }

// FindObstacleOnHost is [FindObstacle] for a supervisor with a [Host]. That needs fewer calls, but owns no user namespace.
func FindObstacleOnHost() *Obstacle {
	if self, err := os.Readlink("/proc/self"); err != nil || self != strconv.Itoa(os.Getpid()) {
		return &Obstacle{"/proc does not show this process's own PID namespace", "mount a /proc that does"}
	}
	if yamaScope() == "2" && os.Geteuid() != 0 {
		return &Obstacle{"kernel.yama.ptrace_scope is 2, which keeps the supervisor from reading the command's calls", "run: sudo sysctl kernel.yama.ptrace_scope=1"}
	}
	return findObstacle(tryListener)
}

func findObstacle(try func() error) *Obstacle {
	if landlock := inner.KernelLandlock(); !landlock.SupportsSupervisor() {
		return &Obstacle{landlock.Lack("5.19"), "use Linux 5.19 or later with Landlock enabled"}
	}
	// Lower levels let the owner of a user namespace read the processes in it.
	if yamaScope() == "3" {
		return &Obstacle{
			"kernel.yama.ptrace_scope is 3, which keeps the supervisor from reading the command's calls",
			"set it to 2 or less, which takes a reboot",
		}
	}
	if mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0); err == nil && mode == unix.SECCOMP_MODE_DISABLED {
		return nil
	}
	found := make(chan *Obstacle)
	// The trial leaves a filter on its thread, so it needs one that ends afterwards.
	onUnprivilegedThread(func(err error) {
		if err == nil {
			err = try()
		}
		found <- filterObstacle(err)
	})
	return <-found
}

func filterObstacle(err error) *Obstacle {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, unix.EBUSY):
		return &Obstacle{
			"a parent process already has a seccomp listener, and Linux allows only one",
			"start cordonc outside that sandbox or container (on WSL 2, turn mirrored networking off)",
		}
	}
	return &Obstacle{
		fmt.Sprintf("a syscall filter around cordonc stops the supervisor (%v)", err),
		"allow that call in the container's or service's filter",
	}
}

func tryListener() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	allowAll := unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, inner.ListenerFlags, uintptr(unsafe.Pointer(&allowAll)))
	if errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return unix.Close(int(listener))
}

// tryCalls makes the calls that a supervisor needs and an outer filter is likely to refuse.
func tryCalls() error {
	if err := tryListener(); err != nil {
		return err
	}
	self, err := unix.PidfdOpen(unix.Getpid(), 0)
	if err != nil {
		return os.NewSyscallError("pidfd_open", err)
	}
	defer unix.Close(self)
	copied, err := unix.PidfdGetfd(self, self, 0)
	if err != nil {
		return os.NewSyscallError("pidfd_getfd", err)
	}
	_ = unix.Close(copied)
	_, err = unix.ProcessVMReadv(unix.Getpid(), nil, nil, 0)
	return os.NewSyscallError("process_vm_readv", err)
}
