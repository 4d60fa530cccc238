package inner

import (
	"cmp"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// child is a list of system calls for a new process to make before it executes a program.
//
// os/exec has no place for such calls, and starting Go once more to make them
// would cost milliseconds and oblige every filter to allow what Go's runtime needs.
type child struct {
	steps []step
	// pid is set in the new process, for steps that point at it.
	pid  int32
	pins runtime.Pinner
	// pidVariable, if set, is one more variable of the program's. The new process writes its id in pidDigits, which is part of it.
	pidVariable *byte
	pidDigits   *[pidRoom]byte
}

// pidRoom holds the digits of any process id, and the zero after them.
const pidRoom = 11

// setToPID gives the program a variable that holds its own process id.
func (c *child) setToPID(name string) {
	text := append([]byte(name+"="), make([]byte, pidRoom)...)
	c.pidVariable, c.pidDigits = &text[0], (*[pidRoom]byte)(text[len(name)+1:])
}

type step struct {
	name string
	trap uintptr
	args [4]uintptr
	// after is the error of the step before, without which this one is not taken.
	after syscall.Errno
	// result, if set, takes what the call returns.
	result *int32
	// thenClose, if set, holds a descriptor to close after the call.
	thenClose *int32
}

// outcome lies in memory that both processes share, because a filter may forbid write.
type outcome struct {
	step  int
	errno syscall.Errno
}

func (c *child) add(name string, trap uintptr, args ...uintptr) {
	s := step{name: name, trap: trap}
	copy(s.args[:], args)
	c.steps = append(c.steps, s)
}

// pin returns the address of a value, which stays valid until the child has started.
func pin[T any](c *child, value *T) uintptr {
	c.pins.Pin(value)
	return uintptr(unsafe.Pointer(value))
}

// program is pin for a seccomp filter.
func (c *child) program(filter []byte) uintptr {
	return pin(c, &unix.SockFprog{Len: uint16(len(filter) / unix.SizeofSockFilter), Filter: (*unix.SockFilter)(unsafe.Pointer(&filter[0]))})
}

// addExec adds a step that executes a program, if the step before it has ended with an error, or 0 for none.
func (c *child) addExec(after syscall.Errno, program string, args, env []string) *Message {
	var vectors [3][]*byte
	for i, list := range [][]string{{program}, args, env} {
		var err error
		if vectors[i], err = syscall.SlicePtrFromStrings(list); err != nil {
			return failure(ExecFailed, program, err)
		}
	}
	if c.pidVariable != nil {
		vectors[2] = append([]*byte{c.pidVariable}, vectors[2]...)
	}
	c.add(program, unix.SYS_EXECVE, pin(c, vectors[0][0]), pin(c, &vectors[1][0]), pin(c, &vectors[2][0]))
	c.steps[len(c.steps)-1].after = after
	return nil
}

// exec starts a process that takes the steps and then executes the program. The same
// process falls back on the shell, because a supervisor serves only the first filter that it is sent.
func (c *child) exec(program string, args, env []string) (int, *Message) {
	if failed := cmp.Or(c.addExec(0, program, args, env), c.addExec(unix.ENOEXEC, shell, shellArgs(program, args), env)); failed != nil {
		return 0, failed
	}

	shared, err := unix.Mmap(-1, 0, int(unsafe.Sizeof(outcome{})), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANONYMOUS)
	if err != nil {
		return 0, setupFailed("share memory", err)
	}
	result := (*outcome)(unsafe.Pointer(&shared[0]))
	pid, errno := c.fork(result)
	switch {
	case errno != 0:
		return 0, setupFailed("start a process", errno)
	case result.errno == 0:
		return int(pid), nil
	}
	_, _ = unix.Wait4(int(pid), nil, 0, nil)
	if failed := c.steps[result.step]; failed.trap == unix.SYS_EXECVE {
		return 0, failure(ExecFailed, failed.name, result.errno)
	}
	return 0, setupFailed(c.steps[result.step].name, result.errno)
}

// fork returns once the new process has executed its program or failed. That
// process has a copy of the memory and none of the runtime's threads, so it
// must not allocate, grow its stack or be rescheduled.
//
//go:nosplit
//go:norace
func (c *child) fork(result *outcome) (uintptr, syscall.Errno) {
	pid, _, errno := syscall.RawSyscall6(unix.SYS_CLONE, unix.CLONE_VFORK|uintptr(unix.SIGCHLD), 0, 0, 0, 0, 0)
	if pid != 0 || errno != 0 {
		return pid, errno
	}
	pid, _, _ = syscall.RawSyscall6(unix.SYS_GETPID, 0, 0, 0, 0, 0, 0)
	c.pid = int32(pid)
	if c.pidDigits != nil {
		last := 0
		for rest := pid; rest >= 10; rest /= 10 {
			last++
		}
		for ; last >= 0 && last < pidRoom; last, pid = last-1, pid/10 {
			c.pidDigits[last] = '0' + byte(pid%10)
		}
	}
	for i := 0; i < len(c.steps) && result.errno == c.steps[i].after; i++ {
		s := &c.steps[i]
		result.errno = 0 // an exec that succeeds does not come back to say so
		var value uintptr
		value, _, errno = syscall.RawSyscall6(s.trap, s.args[0], s.args[1], s.args[2], s.args[3], 0, 0)
		result.step, result.errno = i, errno
		if s.result != nil {
			*s.result = int32(value)
		}
		if s.thenClose != nil {
			_, _, _ = syscall.RawSyscall6(unix.SYS_CLOSE, uintptr(*s.thenClose), 0, 0, 0, 0, 0)
		}
	}
	_, _, _ = syscall.RawSyscall6(unix.SYS_EXIT_GROUP, 1, 0, 0, 0, 0, 0)
	// The filter forbids even exiting, which leaves a fault as the only way out.
	return *nilPointer, 0
}

var nilPointer *uintptr
