package supervise

import (
	"bytes"
	"encoding/binary"
	"errors"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/policy/systable"
)

// operation is what a family of system calls does.
type operation uint8

const (
	opOpen operation = iota + 1
	opMkdir
	opMknod
	opSymlink
	opLink
	opRename
	opBind
	opRemove
	opTruncate
	opChmod
	opChown
	opTimes
	opSetXattr
	opRemoveXattr
	opFileAttr
	opIoctl
	opAccess
	opExec
	opChroot
	// opStat is only ever observed.
	opStat
	// The rest are about sockets. Of them only opConnect is observed.
	opConnect
	opListen
	opSendto
	opSendmsg
	opSendmmsg
	opSocket
	opSocketpair
	// These matter only on one of the [dnsSockets].
	opSetsockopt
	opGetsockname
	opRecvfrom
	opRecvmsg
)

// form is one system call of a family.
type form struct {
	name string
	op   operation
	// layout has a letter for each argument:
	//
	//	d, p   a directory and a path      D, P   a second pair
	//	o      an open file                q      a path, or null for the open file d
	//	f, m   flags and a mode            n, N   other numbers
	//	t      a link's target             x      the name of an extended attribute
	//	u      two timespecs, or null      U, V   the same as a struct utimbuf, and as timevals
	//	i      the argument of ioctl n     -      one that is not needed, or is a size
	//
	// These are followed by their size:
	//
	//	h      a struct open_how           a      a socket address
	//	v      bytes                       X      a struct xattr_args
	layout string
	// flags are those that the call implies.
	flags int
}

var forms = [...]form{
	{"open", opOpen, "pfm", 0},
	{"openat", opOpen, "dpfm", 0},
	{"openat2", opOpen, "dph", 0},
	{"creat", opOpen, "pm", unix.O_CREAT | unix.O_WRONLY | unix.O_TRUNC},
	{"mkdir", opMkdir, "pm", 0},
	{"mkdirat", opMkdir, "dpm", 0},
	{"mknod", opMknod, "pmn", 0},
	{"mknodat", opMknod, "dpmn", 0},
	{"symlink", opSymlink, "tp", 0},
	{"symlinkat", opSymlink, "tdp", 0},
	{"link", opLink, "pP", 0},
	{"linkat", opLink, "dpDPf", 0},
	{"rename", opRename, "pP", 0},
	{"renameat", opRename, "dpDP", 0},
	{"renameat2", opRename, "dpDPf", 0},
	{"bind", opBind, "da", 0},
	{"unlink", opRemove, "p", 0},
	{"unlinkat", opRemove, "dpf", 0},
	{"rmdir", opRemove, "p", unix.AT_REMOVEDIR},
	{"truncate", opTruncate, "pn", 0},
	{"chmod", opChmod, "pm", 0},
	{"fchmod", opChmod, "om", 0},
	{"fchmodat", opChmod, "dpm", 0},
	{"fchmodat2", opChmod, "dpmf", 0},
	{"chown", opChown, "pnN", 0},
	{"lchown", opChown, "pnN", unix.AT_SYMLINK_NOFOLLOW},
	{"fchown", opChown, "onN", 0},
	{"fchownat", opChown, "dpnNf", 0},
	{"utimensat", opTimes, "dquf", 0},
	{"utime", opTimes, "pU", 0},
	{"utimes", opTimes, "pV", 0},
	{"futimesat", opTimes, "dqV", 0},
	{"setxattr", opSetXattr, "pxv-n", 0},
	{"lsetxattr", opSetXattr, "pxv-n", unix.AT_SYMLINK_NOFOLLOW},
	{"fsetxattr", opSetXattr, "oxv-n", 0},
	{"setxattrat", opSetXattr, "dqfxX", 0},
	{"removexattr", opRemoveXattr, "px", 0},
	{"lremovexattr", opRemoveXattr, "px", unix.AT_SYMLINK_NOFOLLOW},
	{"fremovexattr", opRemoveXattr, "ox", 0},
	{"removexattrat", opRemoveXattr, "dqfx", 0},
	{"file_setattr", opFileAttr, "dqv-f", 0},
	{"ioctl", opIoctl, "oni", 0},
	{"chroot", opChroot, "", 0},
	{"access", opAccess, "pm", 0},
	{"faccessat", opAccess, "dpm", 0},
	{"faccessat2", opAccess, "dpmf", 0},
	{"stat", opStat, "p", 0},
	{"lstat", opStat, "p", unix.AT_SYMLINK_NOFOLLOW},
	{"newfstatat", opStat, "dp-f", 0},
	{"statx", opStat, "dpf", 0},
	{"readlink", opStat, "p", unix.AT_SYMLINK_NOFOLLOW},
	{"readlinkat", opStat, "dp", unix.AT_SYMLINK_NOFOLLOW},
	{"chdir", opStat, "p", 0},
	{"execve", opExec, "p", 0},
	{"execveat", opExec, "dp--f", 0},
	{"connect", opConnect, "da", 0},
	{"listen", opListen, "dn", 0},
	{"sendto", opSendto, "d--fa", 0},
	{"sendmsg", opSendmsg, "d-f", 0},
	{"sendmmsg", opSendmmsg, "d--f", 0},
	{"socket", opSocket, "", 0},
	{"socketpair", opSocketpair, "", 0},
	{"setsockopt", opSetsockopt, "d", 0},
	{"getsockname", opGetsockname, "d", 0},
	{"recvfrom", opRecvfrom, "d", 0},
	{"recvmsg", opRecvmsg, "d", 0},
}

// operand is a path as a call gives it.
type operand struct {
	dir  int
	path string
}

// call is a waiting system call, with its arguments copied.
type call struct {
	id     uint64
	thread int
	op     operation
	// lostParent is true if a directory above the file was renamed while the call was being checked. retries counts those times.
	lostParent bool
	retries    int
	// args are the registers.
	args systable.Args
	// at is the file that the call is about, and to the new name in a link or a rename.
	at, to operand
	// onOpenFile is true if the call has no path, and at.dir is its file.
	onOpenFile bool
	flags      int
	// flagsInMemory is true for openat2, whose flags can change while it waits. resolve holds its limits on the lookup.
	flagsInMemory bool
	resolve       uint64
	mode          uint32
	numbers       [2]uint64
	// takesTerminal is true once an open has turned out to give its caller a controlling terminal.
	takesTerminal bool
	// redirected is true if a path is not the one that the caller gave, so the kernel cannot make the call.
	redirected bool
	// times is nil for the present.
	times *[2]unix.Timespec
	// text is a link's target or an attribute's name, and data an attribute's value or a socket's address.
	text string
	data []byte
}

// decode copies the arguments of a call. Nothing reads them a second time.
func (w *worker) decode(f *form, n *notification) (err error) {
	c, from, buffer := &w.call, w.caller, w.buffer[:unix.PathMax]
	*c = call{id: n.id, thread: int(n.thread), op: f.op, args: n.args, flags: f.flags, at: operand{dir: unix.AT_FDCWD}, to: operand{dir: unix.AT_FDCWD}}
	for i := 0; i < len(f.layout) && err == nil; i++ {
		switch arg := n.args[i]; f.layout[i] {
		case 'd':
			c.at.dir = int(int32(arg))
		case 'D':
			c.to.dir = int(int32(arg))
		case 'o':
			c.at.dir, c.onOpenFile = int(int32(arg)), true
		case 'p':
			c.at.path, err = from.text(arg, buffer)
		case 'P':
			c.to.path, err = from.text(arg, buffer)
		case 'q':
			if c.onOpenFile = arg == 0; !c.onOpenFile {
				c.at.path, err = from.text(arg, buffer)
			}
		case 't', 'x':
			c.text, err = from.text(arg, buffer)
		case 'f':
			c.flags |= int(uint32(arg))
		case 'm':
			c.mode = uint32(uint16(arg))
		case 'n':
			c.numbers[0] = arg
		case 'N':
			c.numbers[1] = arg
		case 'u', 'U', 'V':
			err = c.decodeTimes(from, arg, f.layout[i])
		case 'i':
			c.numbers[1] = arg
			err = c.decodeData(from, arg, ioctlSize(uint32(c.numbers[0])))
		case 'h':
			err = c.decodeHow(from, arg, n.args[i+1])
		case 'a':
			err = c.decodeAddress(from, arg, uint32(n.args[i+1]))
		case 'v':
			err = c.decodeData(from, arg, n.args[i+1])
		case 'X':
			err = c.decodeXattrArgs(from, arg, n.args[i+1])
		}
	}
	return err
}

func (c *call) decodeData(from *caller, address, size uint64) error {
	const xattrSizeMax = 1 << 16
	if size > xattrSizeMax {
		return unix.E2BIG
	}
	c.data = make([]byte, size)
	return from.read(address, c.data)
}

// decodeStruct copies a struct that newer kernels may extend, of which the first known bytes are understood.
func (c *call) decodeStruct(from *caller, address, size uint64, known int) error {
	if size < uint64(known) {
		return unix.EINVAL
	}
	if err := c.decodeData(from, address, size); err != nil {
		return err
	}
	if len(bytes.TrimRight(c.data, "\x00")) > known {
		return unix.E2BIG
	}
	return nil
}

func (c *call) decodeHow(from *caller, address, size uint64) error {
	if err := c.decodeStruct(from, address, size, unix.SizeofOpenHow); err != nil {
		return err
	}
	how := unix.OpenHow{Flags: binary.NativeEndian.Uint64(c.data), Mode: binary.NativeEndian.Uint64(c.data[8:]), Resolve: binary.NativeEndian.Uint64(c.data[16:])}
	c.flags, c.mode, c.resolve, c.flagsInMemory = int(how.Flags), uint32(how.Mode), how.Resolve, true
	// The kernel checks the combination before it looks at the path.
	if _, err := unix.Openat2(-1, "", &how); errors.Is(err, unix.EINVAL) || how.Flags>>32 != 0 || c.resolve&^(knownResolveFlags|resolveCached) != 0 {
		return unix.EINVAL
	}
	if c.resolve&resolveCached != 0 {
		return unix.EAGAIN // which tells the program to try without
	}
	return nil
}

func (c *call) decodeXattrArgs(from *caller, address, size uint64) error {
	if err := c.decodeStruct(from, address, size, 16); err != nil {
		return err
	}
	c.numbers[0] = uint64(binary.NativeEndian.Uint32(c.data[12:]))
	return c.decodeData(from, binary.NativeEndian.Uint64(c.data), uint64(binary.NativeEndian.Uint32(c.data[8:])))
}

func (c *call) decodeAddress(from *caller, address uint64, length uint32) error {
	const sizeofSockaddrStorage = 128
	if length > sizeofSockaddrStorage {
		return unix.EINVAL
	}
	return c.decodeData(from, address, uint64(length))
}

func (c *call) decodeTimes(from *caller, address uint64, letter byte) error {
	if address == 0 {
		return nil
	}
	c.times = new([2]unix.Timespec)
	raw := unsafe.Slice((*byte)(unsafe.Pointer(c.times)), unsafe.Sizeof(*c.times))
	if letter == 'U' {
		err := from.read(address, raw[:len(raw)/2])
		*c.times = [2]unix.Timespec{{Sec: c.times[0].Sec}, {Sec: c.times[0].Nsec}}
		return err
	}
	if err := from.read(address, raw); err != nil || letter == 'u' {
		return err
	}
	for i := range c.times {
		if micros := c.times[i].Nsec; micros < 0 || micros >= 1e6 {
			return unix.EINVAL
		}
		c.times[i].Nsec *= 1000
	}
	return nil
}
