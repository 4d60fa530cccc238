package supervise

import (
	"encoding/binary"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/policy/sysrule"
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
	opXattr
	opAccess
	// The rest are only ever observed.
	opStat
	opExec
	opConnect
)

// form is one system call of a family.
type form struct {
	name string
	op   operation
	// layout has a letter for each argument:
	//
	//	d, p   a directory and a path      D, P   a second pair
	//	f, m   flags and a mode            n, N   other numbers
	//	t      a link's target             h      a struct open_how, and then its size
	//	q      a path that may be null     u      two timespecs, or null
	//	a      a socket address, and then its length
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
	{"fchmod", opChmod, "dm", unix.AT_EMPTY_PATH},
	{"fchmodat", opChmod, "dpm", 0},
	{"fchmodat2", opChmod, "dpmf", 0},
	{"chown", opChown, "pnN", 0},
	{"lchown", opChown, "pnN", unix.AT_SYMLINK_NOFOLLOW},
	{"fchown", opChown, "dnN", unix.AT_EMPTY_PATH},
	{"fchownat", opChown, "dpnNf", 0},
	{"utimensat", opTimes, "dquf", 0},
	{"setxattr", opXattr, "p", 0},
	{"lsetxattr", opXattr, "p", unix.AT_SYMLINK_NOFOLLOW},
	{"fsetxattr", opXattr, "d", unix.AT_EMPTY_PATH},
	{"removexattr", opXattr, "p", 0},
	{"lremovexattr", opXattr, "p", unix.AT_SYMLINK_NOFOLLOW},
	{"fremovexattr", opXattr, "d", unix.AT_EMPTY_PATH},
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
}

// trap returns the rule that sends the call to the supervisor, and false if it need not go there.
func (s *Supervisor) trap(f form) (sysrule.Rule, bool) {
	rule := sysrule.Rule{Name: f.name, Action: sysrule.Notify}
	onlyWith := func(letter byte, bit int) {
		if index := strings.IndexByte(f.layout, letter); index >= 0 {
			rule.Args = []sysrule.ArgCondition{{Index: index, Mask: sysrule.Value(strconv.Itoa(bit)), NotEquals: "0"}}
		}
	}
	switch {
	case s.Observe != nil:
		return rule, true
	case f.op == opAccess:
		onlyWith('m', unix.W_OK)
	case f.op == opOpen && !s.asks:
		onlyWith('f', unix.O_CREAT)
	}
	return rule, s.serves(f.op)
}

// serves reports whether the supervisor may have to make calls of a family.
func (s *Supervisor) serves(op operation) bool {
	return s.GuardsNames && (op < opRemove || op == opRemove && s.protectsLinks) || s.asks && op <= opAccess
}

// operand is a path as a call gives it.
type operand struct {
	dir  int
	path string
}

// call is a waiting system call, with its arguments copied.
type call struct {
	id     uint64
	caller *caller
	op     operation
	// at is the file that the call is about, and to the new name in a link or a rename.
	at, to operand
	flags  int
	mode   uint32
	// resolve holds openat2's limits on the lookup.
	resolve uint64
	numbers [2]uint64
	// times is nil for the present.
	times *[2]unix.Timespec
	// text is a link's target or a socket's address.
	text string
}

// decode copies the arguments of a call. Nothing reads them a second time.
func (f form) decode(n *notification, from *caller, buffer []byte) (c call, err error) {
	c = call{id: n.id, caller: from, op: f.op, flags: f.flags, at: operand{dir: unix.AT_FDCWD}, to: operand{dir: unix.AT_FDCWD}}
	for i := 0; i < len(f.layout) && err == nil; i++ {
		switch arg := n.args[i]; f.layout[i] {
		case 'd':
			c.at.dir = int(int32(arg))
		case 'D':
			c.to.dir = int(int32(arg))
		case 'p':
			c.at.path, err = from.text(arg, buffer)
		case 'P':
			c.to.path, err = from.text(arg, buffer)
		case 't':
			c.text, err = from.text(arg, buffer)
		case 'f':
			c.flags |= int(uint32(arg))
		case 'm':
			c.mode = uint32(uint16(arg))
		case 'n':
			c.numbers[0] = arg
		case 'N':
			c.numbers[1] = arg
		case 'q':
			if arg == 0 {
				c.flags |= unix.AT_EMPTY_PATH
			} else {
				c.at.path, err = from.text(arg, buffer)
			}
		case 'u':
			if arg != 0 {
				c.times = new([2]unix.Timespec)
				err = from.read(arg, unsafe.Slice((*byte)(unsafe.Pointer(c.times)), unsafe.Sizeof(*c.times)))
			}
		case 'h':
			err = c.decodeHow(arg, n.args[i+1], buffer)
		case 'a':
			err = c.decodeAddress(arg, uint32(n.args[i+1]), buffer)
		}
	}
	return c, err
}

// decodeHow leaves to the kernel what it does not understand, which the kernel then refuses.
func (c *call) decodeHow(address, size uint64, buffer []byte) error {
	if size < unix.SizeofOpenHow || size > uint64(len(buffer)) {
		return errContinue
	}
	how := buffer[:size]
	if err := c.caller.read(address, how); err != nil {
		return err
	}
	flags, mode := binary.NativeEndian.Uint64(how), binary.NativeEndian.Uint64(how[8:])
	c.flags, c.mode, c.resolve = int(flags), uint32(mode), binary.NativeEndian.Uint64(how[16:])
	if flags>>32 != 0 || mode&^0o7777 != 0 || c.resolve&^knownResolveFlags != 0 || strings.Trim(string(how[unix.SizeofOpenHow:]), "\x00") != "" {
		return errContinue
	}
	return nil
}

func (c *call) decodeAddress(address uint64, length uint32, buffer []byte) error {
	const sizeofSockaddrStorage = 128
	if length > sizeofSockaddrStorage {
		return unix.EINVAL
	}
	err := c.caller.read(address, buffer[:length])
	c.text = string(buffer[:length])
	return err
}
