package supervise

import (
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// onUnprivilegedThread runs work on a new thread that has no more
// right to files than the command. The thread ends with it.
func onUnprivilegedThread(work func(setup error)) {
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			work(dropPrivileges())
			return
		}
		// The first thread cannot end, and /proc/self describes it. Holding it forces another.
		defer runtime.UnlockOSThread()
		moved := make(chan struct{})
		onUnprivilegedThread(func(setup error) { close(moved); work(setup) })
		<-moved
	}()
}

// takeUmask gives this thread a umask of its own, and returns -1. Where a
// container's filter refuses that, as Docker's does, it returns the process's.
func takeUmask() (shared int, err error) {
	if unix.Unshare(unix.CLONE_FS) == nil {
		return -1, nil
	}
	state, err := os.ReadFile("/proc/self/status")
	return int(status(state).number("Umask", 0, 8)), err
}

func dropPrivileges() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return fmt.Errorf("cannot read its capabilities: %w", err)
	}
	// This one gives no right to files. Root needs it to read a caller that is not dumpable.
	trace := held[0].Effective & (1 << unix.CAP_SYS_PTRACE)
	kept := [2]unix.CapUserData{{Effective: trace, Permitted: trace}}
	if err := unix.Capset(&header, &kept[0]); err != nil {
		return fmt.Errorf("cannot drop its capabilities: %w", err)
	}
	return nil
}
