package supervise

import (
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/policy/sysrule"
)

// The C library keeps semaphores and shared memory in /dev/shm, which no variable moves.
// So without mounts, the supervisor makes the library's calls in [Host.SharedMemory].

// redirectSharedMemory changes the call's paths in /dev/shm, and notes that it cannot then continue.
func (w *worker) redirectSharedMemory() {
	c := &w.call
	if w.Host == nil || w.Host.SharedMemory == "" || c.op == opExec || c.op == opBind {
		return
	}
	for _, path := range [...]*string{&c.at.path, &c.to.path} {
		if name, found := strings.CutPrefix(*path, "/dev/shm/"); found && name != "" && w.Policy.Look("/dev/shm/"+strings.SplitN(name, "/", 2)[0]).Private() {
			*path, c.redirected = w.Host.SharedMemory+"/"+name, true
		}
	}
}

// sharedMemoryTraps returns the rules for those calls, in a sandbox whose writes are not judged anyway. A filter cannot
// read a path, so they go by the flags of shm_open and sem_open: O_RDWR with O_NOFOLLOW or O_EXCL.
func sharedMemoryTraps(f *form) []sysrule.Rule {
	rule := trapCall(f.name)
	switch flags := strings.IndexByte(f.layout, 'f'); {
	case f.op == opOpen && flags >= 0:
		with := func(flag uint64) sysrule.Rule {
			rule.Args = []sysrule.ArgCondition{{Index: flags, Mask: number(flag | unix.O_ACCMODE), Equals: number(flag | unix.O_RDWR)}}
			return rule
		}
		return []sysrule.Rule{with(unix.O_NOFOLLOW), with(unix.O_EXCL)}
	case f.name == "unlinkat":
		rule.Args = []sysrule.ArgCondition{{Equals: "AT_FDCWD"}}
	case f.op != opLink && f.name != "unlink":
		return nil
	}
	return []sysrule.Rule{rule}
}
