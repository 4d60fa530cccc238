package main

import (
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// weakHostVariable has the test binary put itself under a syscall filter before it becomes
// cordonc, so that a script meets a kernel that really refuses. The product knows nothing of it.
const weakHostVariable = "WEAK_HOST"

func init() {
	kind := os.Getenv(weakHostVariable)
	if kind == "" {
		return
	}
	const noSuchCall = 1 << 20
	filter := map[string]struct {
		call  uint32
		errno unix.Errno
		flags uintptr
	}{
		"no-landlock":    {call: unix.SYS_LANDLOCK_CREATE_RULESET, errno: unix.ENOSYS},
		"no-pidfd-getfd": {call: unix.SYS_PIDFD_GETFD, errno: unix.EPERM},
		"listener":       {call: noSuchCall, flags: unix.SECCOMP_FILTER_FLAG_NEW_LISTENER},
		"harmless":       {call: noSuchCall},
	}[kind]
	program := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: filter.call, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(filter.errno)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		panic(err)
	}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, filter.flags,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})))
	if errno != 0 {
		panic(errno)
	}
	if filter.flags != 0 {
		// A listener counts only while it is open, so this copy outlives the exec.
		if _, err := unix.FcntlInt(listener, unix.F_DUPFD, 100); err != nil {
			panic(err)
		}
	}
	_ = os.Unsetenv(weakHostVariable)
	panic(unix.Exec("/proc/self/exe", os.Args, os.Environ()))
}
