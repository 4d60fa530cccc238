package supervise

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// caller is a thread of the command, and the only way to its memory, descriptors and state.
type caller struct {
	id int
	// process is the id of its process, once [caller.processID] has read it.
	process int
	// proc is its directory in the host's /proc, and statusFile the file in it. Each is -1 until it is needed.
	// They fail once their thread has ended, and are then opened again, since the id may be a new thread's.
	proc, statusFile, pidfd int
	// shared is true if pidfd is another thread's, of the same process.
	shared bool
	// givesPaths is true once file has had to return an O_PATH descriptor in place of a copy.
	givesPaths bool
	// users and groups are nil until they are needed.
	users, groups idMap
}

func newCaller(thread int) *caller { return &caller{id: thread, proc: -1, statusFile: -1, pidfd: -1} }

// callers remembers the threads that called lately.
type callers map[int]*caller

func (cs callers) get(thread int) *caller {
	const remembered = 8
	if cs[thread] == nil {
		for id, other := range cs {
			if len(cs) < remembered {
				break
			}
			other.close()
			delete(cs, id)
		}
		cs[thread] = newCaller(thread)
	}
	return cs[thread]
}

func (cs callers) forget() {
	for _, c := range cs {
		c.close()
	}
}

func (c *caller) close() {
	for _, fd := range [...]int{c.proc, c.statusFile, c.pidfd} {
		if fd >= 0 {
			_ = unix.Close(fd)
		}
	}
	*c = *newCaller(c.id)
}

// open opens an entry of the caller's directory in /proc.
func (c *caller) open(name string, flags int) (fd int, err error) {
	if c.proc >= 0 {
		if fd, err = unix.Openat(c.proc, name, flags|unix.O_CLOEXEC, 0); err == nil {
			return fd, nil
		}
		c.close()
	}
	if c.proc, err = unix.Open("/proc/"+strconv.Itoa(c.id), unix.O_PATH|unix.O_CLOEXEC, 0); err != nil {
		return -1, err
	}
	return unix.Openat(c.proc, name, flags|unix.O_CLOEXEC, 0)
}

func (c *caller) path(name string) string { return "/proc/" + strconv.Itoa(c.id) + "/" + name }

func (c *caller) root() (int, error) { return c.open("root", unix.O_PATH) }

func (c *caller) program() string {
	name, _ := os.Readlink(c.path("exe"))
	return name
}

// file returns a copy of one of the caller's descriptors, or its current directory.
// Where a container's filter refuses to copy one, as Docker's does, it has the same file but only as a path.
func (c *caller) file(fd int) (int, error) {
	if fd == unix.AT_FDCWD {
		return c.open("cwd", unix.O_PATH)
	}
	if !c.givesPaths {
		if copied, err := c.copyFile(fd); !isFiltered(err) {
			return copied, err
		}
	}
	held, err := c.open("fd/"+strconv.Itoa(fd), unix.O_PATH)
	if c.givesPaths = err == nil; errors.Is(err, unix.ENOENT) {
		return -1, unix.EBADF
	}
	return held, err
}

// isFiltered reports whether a syscall filter may have refused the call. The way through /proc checks the same rights.
func isFiltered(err error) bool { return errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) }

// copyFile returns a copy of one of the caller's descriptors.
func (c *caller) copyFile(fd int) (int, error) {
	if c.pidfd >= 0 && (!c.shared || unix.Faccessat2(c.proc, "status", unix.F_OK, unix.AT_EACCESS) == nil) {
		if copied, err := unix.PidfdGetfd(c.pidfd, fd, 0); !errors.Is(err, unix.ESRCH) {
			return copied, err
		}
	}
	if c.pidfd >= 0 {
		c.close()
	}
	if err := c.openPidfd(); err != nil {
		return -1, err
	}
	return unix.PidfdGetfd(c.pidfd, fd, 0)
}

func (c *caller) openPidfd() error {
	const pidfdThread = unix.O_EXCL
	pidfd, err := unix.PidfdOpen(c.id, pidfdThread)
	if err != nil {
		// Before Linux 6.9 only a whole process has one.
		state, statusErr := c.status(make([]byte, statusSize))
		if statusErr != nil {
			return statusErr
		}
		process := int(state.number("Tgid", 0, 10))
		if pidfd, err = unix.PidfdOpen(process, 0); err != nil {
			return err
		}
		c.shared = process != c.id
	}
	c.pidfd = pidfd
	return nil
}

// status is the text of /proc/PID/status. The kernel escapes the name on its first line.
type status []byte

// statusSize leaves room for a thousand groups.
const statusSize = 16 << 10

// number returns one of the numbers on a line, or 0.
func (s status) number(label string, column, base int) uint64 {
	_, rest, _ := bytes.Cut(s, []byte("\n"+label+":\t"))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	for range column {
		_, line, _ = bytes.Cut(line, []byte("\t"))
	}
	digits, _, _ := bytes.Cut(line, []byte("\t"))
	value, _ := strconv.ParseUint(string(digits), base, 64)
	return value
}

func (s status) has(label string) bool { return bytes.Contains(s, []byte("\n"+label+":\t")) }

// inSandbox returns the column of NSpid and its like that is about the sandbox's PID namespace.
func (s *Supervisor) inSandbox() int {
	if s.Host != nil {
		return 0
	}
	return 1
}

func (c *caller) status(buffer []byte) (status, error) {
	if c.statusFile >= 0 {
		if n, err := unix.Pread(c.statusFile, buffer, 0); err == nil {
			return buffer[:n], nil
		}
		c.close()
	}
	file, err := c.open("status", unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	c.statusFile = file
	n, err := unix.Pread(file, buffer, 0)
	return buffer[:max(n, 0)], err
}

// pendingSignals reports whether a signal that it does not block waits for this thread, or for any of its process.
func (c *caller) pendingSignals() (own, shared bool) {
	state, _ := c.status(make([]byte, statusSize))
	blocked := state.number("SigBlk", 0, 16)
	shared = state.number("ShdPnd", 0, 16)&^blocked != 0
	return state.number("SigPnd", 0, 16)&^blocked != 0 || shared && state.number("Threads", 0, 10) == 1, shared
}

// openThreadName opens the comm file of the thread in the caller's process that has an id in the sandbox.
func (c *caller) openThreadName(id string, inSandbox, flags int) (int, error) {
	threads, _ := os.ReadDir(c.path("task"))
	for _, thread := range threads {
		dir := c.path("task/" + thread.Name())
		if state, _ := os.ReadFile(dir + "/status"); strconv.FormatUint(status(state).number("NSpid", inSandbox, 10), 10) == id {
			return unix.Open(dir+"/comm", flags|unix.O_CLOEXEC, 0)
		}
	}
	return -1, unix.ENOENT
}

// terminal returns the device number of the controlling terminal, or 0.
func (c *caller) terminal() uint64 {
	const column = 4 // after the name
	text, _ := os.ReadFile(c.path("stat"))
	fields := bytes.Fields(text[bytes.LastIndexByte(text, ')')+1:])
	if len(fields) <= column {
		return 0
	}
	device, _ := strconv.ParseUint(string(fields[column]), 10, 32)
	return device
}

func (c *caller) limit(resource int) uint64 {
	limit := unix.Rlimit{Cur: unix.RLIM_INFINITY}
	_ = unix.Prlimit(c.id, resource, nil, &limit)
	return limit.Cur
}

// hasFreeDescriptor reports whether the caller is below its limit of open files.
func (c *caller) hasFreeDescriptor(state status) bool {
	limit := c.limit(unix.RLIMIT_NOFILE)
	if state.number("FDSize", 0, 10) < limit {
		return true
	}
	for fd := int(limit) - 1; fd >= 0; fd-- {
		copied, err := c.file(fd)
		if err != nil {
			return true
		}
		_ = unix.Close(copied)
	}
	return false
}

// idMap is the ranges of a user namespace's ids, as its uid_map or gid_map has them.
type idMap []struct{ inside, outside, count uint32 }

// hostID translates a user id, or a group's. As in the kernel, one that the caller's namespace lacks is invalid.
func (c *caller) hostID(id uint32, isGroup bool) (uint32, error) {
	known, file := &c.users, "uid_map"
	if isGroup {
		known, file = &c.groups, "gid_map"
	}
	if outside, found := known.translate(id); found {
		return outside, nil
	}
	text, _ := os.ReadFile(c.path(file))
	*known = nil
	for line := range bytes.Lines(text) {
		next := make(idMap, 1)
		if _, err := fmt.Sscan(string(line), &next[0].inside, &next[0].outside, &next[0].count); err == nil {
			*known = append(*known, next...)
		}
	}
	if outside, found := known.translate(id); found {
		return outside, nil
	}
	return 0, unix.EINVAL
}

func (m idMap) translate(id uint32) (uint32, bool) {
	for _, span := range m {
		if id-span.inside < span.count {
			return span.outside + id - span.inside, true
		}
	}
	return 0, false
}

// read fills buffer from the caller's memory.
func (c *caller) read(address uint64, buffer []byte) error {
	if len(buffer) == 0 {
		return nil
	}
	local, remote := unix.Iovec{Base: &buffer[0], Len: uint64(len(buffer))}, unix.RemoteIovec{Base: uintptr(address), Len: len(buffer)}
	n, _, errno := unix.Syscall6(unix.SYS_PROCESS_VM_READV, uintptr(c.id), uintptr(unsafe.Pointer(&local)), 1, uintptr(unsafe.Pointer(&remote)), 1, 0)
	if errno != 0 && isFiltered(errno) {
		return c.readThroughProc(address, buffer)
	} else if errno != 0 {
		return errno
	}
	if int(n) < len(buffer) {
		return unix.EFAULT
	}
	return nil
}

// readThroughProc opens the memory each time, since an open one stays with the program that the caller was then.
func (c *caller) readThroughProc(address uint64, buffer []byte) error {
	memory, err := c.open("mem", unix.O_RDONLY)
	if err != nil {
		return err
	}
	defer unix.Close(memory)
	if n, _ := unix.Pread(memory, buffer, int64(address)); n < len(buffer) {
		return unix.EFAULT
	}
	return nil
}

// write copies data to the caller's memory.
func (c *caller) write(address uint64, data []byte) error {
	local, remote := []unix.Iovec{{Base: &data[0], Len: uint64(len(data))}}, []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}
	if _, err := unix.ProcessVMWritev(c.id, local, remote, 0); !errors.Is(err, unix.EPERM) {
		return err
	}
	// A container's filter refuses that call.
	memory, err := c.open("mem", unix.O_WRONLY)
	if err != nil {
		return err
	}
	defer unix.Close(memory)
	_, err = unix.Pwrite(memory, data, int64(address))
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
