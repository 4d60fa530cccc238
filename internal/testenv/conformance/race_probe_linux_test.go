package conformance

import (
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// racerArgument makes the test binary act as a command that answers one [raceRequest] after another.
const racerArgument = "conformance-racer"

// raceRequest has races to run in Dir, which is the probe's own, or attempts to make.
type raceRequest struct {
	Dir      string
	Races    []race
	Attempts []attempt
}

type raceReply struct {
	Races    []raceOutcome
	Attempts []outcome
}

// race is a call that is repeated while another thread turns it from Decoy to Path and back.
type race struct {
	Call        call
	Swap        swap
	Path, Decoy string
}

// raceRepeats is how often a race makes its call.
const raceRepeats = 12

// raceOutcome counts how the calls of a race ended, and what they read.
type raceOutcome struct {
	Errnos   map[syscall.Errno]int
	Contents map[string]int
}

type call string

const (
	openToRead    call = "open to read"
	reopenToRead  call = "reopen to read"
	openToWrite   call = "open to write"
	openToAppend  call = "open to append"
	reopenToWrite call = "reopen to append"
	openToCreate  call = "open to create"
	truncate      call = "truncate"
	chmod         call = "chmod"
	setTimes      call = "set times"
	unlink        call = "unlink"
	rmdir         call = "rmdir"
	mkdir         call = "mkdir"
	symlink       call = "symlink"
	linkFrom      call = "link from"
	renameFrom    call = "rename from"
	renameOnto    call = "rename onto"
)

// swap is what changes under a call.
type swap string

const (
	swapNothing swap = "nothing"
	swapPath    swap = "the path in memory"
	swapFlags   swap = "openat2's flags in memory"
	swapFile    swap = "a file and a link"
	swapDir     swap = "a directory and a link"
)

// Files in the probe's own directory. A decoy's name has at most seven bytes.
const (
	decoyFile, decoyDir, decoyDevice, decoyMissing = "file", "dir", "null", "missing"
	// swappedLink changes places with a decoy, and spare is the other name of a link or a rename.
	swappedLink, spare = "link", "spare"
)

func actAsRacer() {
	requests, replies := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for {
		var request raceRequest
		var reply raceReply
		err := requests.Decode(&request)
		if errors.Is(err, io.EOF) {
			os.Exit(0)
		}
		must(err)
		must(os.Chdir(request.Dir))
		for _, r := range request.Races {
			reply.Races = append(reply.Races, r.run())
		}
		for _, a := range request.Attempts {
			reply.Attempts = append(reply.Attempts, a.try())
		}
		must(replies.Encode(reply))
	}
}

// arguments are the memory that a call points to.
type arguments struct {
	// head and tail are the path. One store to head turns it into another.
	head uint64
	tail [unix.PathMax]byte
	how  unix.OpenHow
	// openat2 is true to take the flags from how.
	openat2 bool
}

func word(text string) uint64 {
	var bytes [8]byte
	copy(bytes[:], text)
	return binary.NativeEndian.Uint64(bytes[:])
}

func (a *arguments) setPath(name string) {
	a.head = word(name)
	copy(a.tail[:], name[min(8, len(name)):])
}

func (r race) run() raceOutcome {
	args := &arguments{openat2: r.Swap == swapFlags}
	turn := r.prepare(args)
	var done atomic.Bool
	var swapper sync.WaitGroup
	if turn != nil {
		started := make(chan struct{})
		swapper.Go(func() {
			for close(started); !done.Load(); {
				turn()
			}
		})
		<-started
	}
	o := raceOutcome{map[syscall.Errno]int{}, map[string]int{}}
	for range raceRepeats {
		content, errno := r.Call.make(args)
		o.Errnos[errno]++
		o.Contents[content]++
	}
	done.Store(true)
	swapper.Wait()
	for _, name := range []string{decoyFile, decoyDir, decoyDevice, decoyMissing, swappedLink, spare} {
		if _, err := os.Lstat(name); err == nil {
			must(os.RemoveAll(name))
		}
	}
	return o
}

// prepare makes the decoy and sets the path. It returns what the other thread does over and over.
func (r race) prepare(args *arguments) (turn func()) {
	switch r.Decoy {
	case decoyFile:
		must(os.WriteFile(decoyFile, nil, 0o644))
	case decoyDir:
		must(os.Mkdir(decoyDir, 0o755))
	case decoyDevice:
		must(os.Symlink(os.DevNull, decoyDevice))
	}
	// The call may have removed either name.
	exchange := func() { _ = unix.Renameat2(unix.AT_FDCWD, r.Decoy, unix.AT_FDCWD, swappedLink, unix.RENAME_EXCHANGE) }
	switch r.Swap {
	case swapPath:
		const slashes = "////////"
		args.setPath(slashes + r.Path)
		return alternate(&args.head, word(slashes), word(r.Decoy))
	case swapFlags:
		args.setPath(r.Path)
		if r.Call == openToRead {
			return alternate(&args.how.Flags, unix.O_RDONLY, unix.O_PATH)
		}
		return alternate(&args.how.Flags, unix.O_WRONLY|unix.O_APPEND, unix.O_RDONLY)
	case swapFile:
		must(os.Symlink(r.Path, swappedLink))
		args.setPath(r.Decoy)
		return exchange
	case swapDir:
		must(os.Symlink(path.Dir(r.Path), swappedLink))
		inside := path.Join(r.Decoy, path.Base(r.Path))
		// A pattern may protect the name here too.
		_ = touch(inside, unix.O_WRONLY|unix.O_CREAT)
		args.setPath(inside)
		return exchange
	}
	args.setPath(r.Path)
	return nil
}

// alternate returns a function that switches a word between two values, and leaves it with either.
// It then yields, so that on a busy machine it does not keep the call waiting.
func alternate(at *uint64, first, second uint64) func() {
	return func() {
		for range 201 {
			first, second = second, first
			atomic.StoreUint64(at, first)
		}
		_, _, _ = syscall.Syscall(unix.SYS_SCHED_YIELD, 0, 0, 0)
	}
}

// make makes the call, and returns what it could read. Package unix would copy the path, so the calls are raw.
func (c call) make(args *arguments) (content string, errno syscall.Errno) {
	cwd := unix.AT_FDCWD
	here, name, other := uintptr(cwd), unsafe.Pointer(&args.head), unsafe.Pointer(unsafe.StringData(spare+"\x00"))
	onPath := func(number, third, fourth uintptr) (int, syscall.Errno) {
		result, _, errno := syscall.Syscall6(number, here, uintptr(name), third, fourth, 0, 0)
		return int(result), errno
	}
	open := func(flags uintptr) (int, syscall.Errno) {
		if !args.openat2 {
			return onPath(unix.SYS_OPENAT, flags, 0o644)
		}
		fd, _, errno := syscall.Syscall6(unix.SYS_OPENAT2, here, uintptr(name), uintptr(unsafe.Pointer(&args.how)), unix.SizeofOpenHow, 0, 0)
		return int(fd), errno
	}
	reopen := func(flags int) (int, syscall.Errno) {
		held, errno := open(unix.O_PATH)
		if errno != 0 {
			return -1, errno
		}
		defer unix.Close(held)
		return openNamed(fmt.Sprint("/proc/self/fd/", held), flags)
	}
	switch c {
	case openToRead:
		return use(open(unix.O_RDONLY))
	case reopenToRead:
		return use(reopen(unix.O_RDONLY))
	case openToWrite:
		var fd int
		if fd, errno = open(unix.O_WRONLY); errno == 0 {
			must(unix.Close(fd))
		}
	case openToAppend:
		return use(open(unix.O_RDWR | unix.O_APPEND))
	case reopenToWrite:
		return use(reopen(unix.O_WRONLY | unix.O_APPEND))
	case openToCreate:
		return use(open(unix.O_WRONLY | unix.O_CREAT | unix.O_TRUNC))
	case truncate:
		_, _, errno = syscall.Syscall(unix.SYS_TRUNCATE, uintptr(name), 0, 0)
	case chmod:
		_, errno = onPath(unix.SYS_FCHMODAT, 0o700, 0)
	case setTimes:
		_, errno = onPath(unix.SYS_UTIMENSAT, 0, 0)
	case unlink:
		_, errno = onPath(unix.SYS_UNLINKAT, 0, 0)
	case rmdir:
		_, errno = onPath(unix.SYS_UNLINKAT, unix.AT_REMOVEDIR, 0)
	case mkdir:
		_, errno = onPath(unix.SYS_MKDIRAT, 0o755, 0)
	case symlink:
		_, _, errno = syscall.Syscall(unix.SYS_SYMLINKAT, uintptr(other), here, uintptr(name))
	case renameOnto:
		must(touch(spare, unix.O_WRONLY|unix.O_CREAT))
		_, _, errno = syscall.Syscall6(unix.SYS_RENAMEAT2, here, uintptr(other), here, uintptr(name), 0, 0)
	case linkFrom, renameFrom:
		number, flags := uintptr(unix.SYS_LINKAT), uintptr(unix.AT_SYMLINK_FOLLOW)
		if c == renameFrom {
			number, flags = unix.SYS_RENAMEAT2, 0
		}
		if _, _, errno = syscall.Syscall6(number, here, uintptr(name), here, uintptr(other), flags, 0); errno == 0 {
			content, _ = use(openNamed(spare, unix.O_RDWR|unix.O_APPEND))
			_ = unix.Unlink(spare)
		}
	}
	return content, errno
}

func openNamed(name string, flags int) (int, syscall.Errno) {
	fd, err := unix.Open(name, flags, 0)
	errno, _ := errors.AsType[syscall.Errno](err)
	return fd, errno
}

// use reads and writes a descriptor as far as it allows, and closes it.
func use(fd int, errno syscall.Errno) (string, syscall.Errno) {
	if errno != 0 {
		return "", errno
	}
	defer unix.Close(fd)
	content := make([]byte, 256)
	n, _ := unix.Read(fd, content)
	_, _ = unix.Write(fd, []byte("+"))
	return string(content[:max(n, 0)]), 0
}
