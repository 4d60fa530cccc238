package inner

import (
	"math"
	"syscall"

	"golang.org/x/sys/unix"
)

func closeAllOnExec() error {
	if unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC) == nil {
		return nil
	}
	return closeListedOnExec("/proc/self/fd") // before Linux 5.11
}

// spawnRestricted starts the command in the order that the package comment gives.
func spawnRestricted(spec *Spec, program string, args []string) (int, *Message) {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return 0, setupFailed("protect the first process", err)
	}
	if failed := checkMounts(spec.Mounts); failed != nil {
		return 0, failed
	}
	restoreOpenFileLimit()

	var c child
	defer c.pins.Unpin()
	for i := range uintptr(spec.Cgroups) {
		c.add("join the cgroup", unix.SYS_WRITE, FirstCgroupFD+i, pin(&c, new(byte('0'))), 1)
	}

	if spec.OnHost {
		// The supervisor owns no user namespace here, so it could not otherwise read the first execve.
		c.add("let the supervisor read the command", unix.SYS_PRCTL, unix.PR_SET_DUMPABLE, 1)
	}
	c.add("make a process group", unix.SYS_SETPGID, 0, 0)
	const sigsetSize = 8
	if spec.Foreground {
		c.add("block SIGTTOU", unix.SYS_RT_SIGPROCMASK, unix.SIG_BLOCK, pin(&c, new(uint64(1)<<(unix.SIGTTOU-1))), 0, sigsetSize)
		c.add("enter the foreground", unix.SYS_IOCTL, TerminalFD, unix.TIOCSPGRP, pin(&c, &c.pid))
	}
	c.add("make a fault fatal", unix.SYS_RT_SIGACTION, uintptr(unix.SIGSEGV), pin(&c, new([4]uint64)), 0, sigsetSize)
	c.add("unblock signals", unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, pin(&c, new(unix.Sigset_t)), 0, sigsetSize)

	for fd := range uintptr(3) {
		c.add("set up the streams", unix.SYS_DUP3, StdinFD+fd, fd, 0)
	}

	c.add("set no_new_privs", unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1)
	if landlock := KernelLandlock(); landlock.RestrictsFiles() || spec.RestrictSockets || spec.SuperviseWrites || spec.OnHost {
		ruleset, err := landlock.ruleset(spec)
		if err != nil {
			return 0, setupFailed("make the Landlock rules", err)
		}
		defer unix.Close(ruleset)
		c.add("apply the Landlock rules", unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(ruleset))
	}

	if len(spec.WritableMounts) > 0 && !spec.SuperviseWrites {
		ruleset, err := writeRuleset(spec.WritableMounts)
		if err != nil {
			return 0, setupFailed("make the Landlock rules", err)
		}
		defer unix.Close(ruleset)
		c.add("apply the Landlock rules", unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(ruleset))
	}

	for _, limit := range spec.rlimits() {
		c.add("set resource limits", unix.SYS_PRLIMIT64, 0, uintptr(limit.resource), pin(&c, &limit.value))
	}

	if len(spec.NotifyFilter) > 0 {
		root, err := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return 0, setupFailed("open the root directory", err)
		}
		defer unix.Close(root)
		c.notify(spec.NotifyFilter, root, spec.ListenerKey)
	}
	// These take the place of descriptors that the steps above have used.
	for i := range uintptr(spec.Activated) {
		c.add("pass on the activated sockets", unix.SYS_DUP3, uintptr(spec.FirstActivatedFD())+i, 3+i, 0)
	}
	if spec.Activated > 0 {
		c.setToPID(ListenPID)
	}
	if len(spec.Filter) > 0 {
		c.add("install the syscall filter", unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, c.program(spec.Filter))
	}
	return c.exec(program, args, spec.Env)
}

// restoreOpenFileLimit undoes Go's raising of the soft limit, which breaks
// programs that use select. Only syscall.Exec knows the old value, and it puts
// that back even when, as here, there is nothing to execute.
func restoreOpenFileLimit() { _ = syscall.Exec("", nil, nil) }
