package supervise

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/ask"
)

const (
	ioctlGetXattr = 0x801c581f // FS_IOC_FSGETXATTR
	ioctlSetXattr = 0x401c5820 // FS_IOC_FSSETXATTR
)

// attributeIoctls change a file through a descriptor that need not be open for writing. size is that of their argument.
var attributeIoctls = [...]struct {
	request uint32
	size    uint64
}{
	{unix.FS_IOC_SETFLAGS, 4},
	{ioctlSetXattr, 28},
	{0x40087602, 4}, // FS_IOC_SETVERSION
	{0x40086604, 4}, // EXT4_IOC_SETVERSION
	{0x40047211, 4}, // FAT_IOCTL_SET_ATTRIBUTES
}

// refusedIoctls do too, or make and remove names, with arguments that the supervisor does not copy.
var refusedIoctls = [...]uint32{
	unix.FS_IOC_ENABLE_VERITY, unix.FS_IOC_SET_ENCRYPTION_POLICY,
	0x50009401, 0x50009417, // BTRFS_IOC_SNAP_CREATE and its V2
	0x5000940e, 0x50009418, // BTRFS_IOC_SUBVOL_CREATE
	0x5000940f, 0x5000943f, // BTRFS_IOC_SNAP_DESTROY
	0x4008941a,             // BTRFS_IOC_SUBVOL_SETFLAGS
	0x4020bc10, 0x4020bc11, // BCH_IOCTL_SUBVOLUME_CREATE and DESTROY
}

// ioctlSize returns the size of an attribute ioctl's argument, or 0 for any other.
func ioctlSize(request uint32) uint64 {
	for _, known := range attributeIoctls {
		if known.request == request {
			return known.size
		}
	}
	return 0
}

// changeAttributes serves the calls that change a file without opening it. Landlock judges none but truncate, so none continues.
func (w *worker) changeAttributes() error {
	c := &w.call
	switch {
	case c.op == opIoctl && w.Host != nil && uint32(c.numbers[0]) == unix.TIOCGPTPEER:
		return w.openPeer(int(c.numbers[1]))
	case c.op == opIoctl && len(c.data) == 0:
		return errContinue // one that is only observed, which its register tells
	case c.flags&^(unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH) != 0:
		return unix.EINVAL
	}
	p, err := w.findOperand(!c.has(unix.AT_SYMLINK_NOFOLLOW))
	if err == nil {
		err = w.mayChangeAttributes(&p)
	}
	if err != nil {
		return err
	}

	switch c.op {
	case opTruncate:
		if length := int64(c.numbers[0]); length > 0 && uint64(length) > w.caller.limit(unix.RLIMIT_FSIZE) {
			return unix.EFBIG
		}
		return unix.Truncate(ownPath(p.file), int64(c.numbers[0]))
	case opChmod:
		return w.chmod(&p)
	case opChown:
		return w.chown(&p)
	case opTimes:
		return w.setTimes(&p)
	case opSetXattr:
		if err := w.translateACL(); err != nil {
			return err
		}
		return unix.Setxattr(ownPath(p.file), c.text, c.data, int(int32(c.numbers[0])))
	case opRemoveXattr:
		return unix.Removexattr(ownPath(p.file), c.text)
	case opFileAttr:
		return w.setFileAttr(&p)
	}
	return w.attributeIoctl(&p)
}

// ownPath leads to the file that a descriptor holds, even if that is a link.
func ownPath(fd int) string { return "/proc/thread-self/fd/" + strconv.Itoa(fd) }

// mayChangeAttributes judges the call, and gets the place ready for it.
func (w *worker) mayChangeAttributes(p *place) error {
	c := &w.call
	if w.Host != nil {
		if judged, err := w.mayChangeAttributesOnHost(p); judged {
			return err
		}
	}
	if c.onOpenFile || p.mount == nil {
		held := heldAccess(p.file)
		switch {
		case held == 0 && c.onOpenFile && !w.caller.givesPaths:
			return unix.EBADF
		case p.mount != nil:
		case w.isAnonymous(p):
			return nil
		// A stream from outside, or a file that the user has let the command write. Its name is the host's.
		case held == 0, c.op == opTruncate && held&ask.Write == 0, held&ask.Write == 0 && w.Policy.HostCursor(p.path).Protection(false) != nil:
			return unix.EACCES
		default:
			return nil
		}
	}
	view := w.look(p)
	var action string
	switch c.op {
	case opTruncate:
		action = "truncate"
	case opChmod:
		action = "change the mode of"
	case opChown:
		action = "change the owner of"
	case opTimes:
		action = "change the times of"
	default:
		if view.Asks() {
			// cp and mv set a mode through an ACL first. After this error, unlike the mount's, they go on to chmod.
			return unix.EOPNOTSUPP
		}
	}
	// On the host's mount the file is held by O_PATH, which the calls for open files do not take.
	copied := p.file
	err := w.mayChange(p, view, action, ask.Write)
	p.isDescriptor = c.onOpenFile && p.file == copied
	return err
}

func (w *worker) chmod(p *place) error {
	switch {
	case p.isLink():
		return unix.EOPNOTSUPP
	case w.call.onOpenFile && p.isDescriptor && !w.caller.givesPaths:
		return unix.Fchmod(p.file, w.call.mode)
	}
	return unix.Fchmodat(w.ownFiles, strconv.Itoa(p.file), w.call.mode, 0)
}

func (w *worker) chown(p *place) error {
	ids := [2]int{-1, -1}
	for i, id := range w.call.numbers {
		if uint32(id) != math.MaxUint32 {
			outside, err := w.caller.hostID(uint32(id), i == 1)
			if err != nil {
				return err
			}
			ids[i] = int(outside)
		}
	}
	return unix.Fchownat(p.file, "", ids[0], ids[1], unix.AT_EMPTY_PATH)
}

func (w *worker) setTimes(p *place) error {
	return asError(unix.Syscall6(unix.SYS_UTIMENSAT, uintptr(p.file), uintptr(w.cString("")), uintptr(unsafe.Pointer(w.call.times)), unix.AT_EMPTY_PATH, 0, 0))
}

// translateACL gives the users and groups in an access control list the host's ids.
func (w *worker) translateACL() error {
	const headerSize, entrySize, userTag, groupTag = 4, 8, 0x02, 0x08
	if !strings.HasPrefix(w.call.text, "system.posix_acl_") {
		return nil
	}
	w.call.data = bytes.Clone(w.call.data)
	for at := headerSize; at+entrySize <= len(w.call.data); at += entrySize {
		entry := w.call.data[at:]
		if tag := binary.LittleEndian.Uint16(entry); tag == userTag || tag == groupTag {
			id, err := w.caller.hostID(binary.LittleEndian.Uint32(entry[4:]), tag == groupTag)
			if err != nil {
				return err
			}
			binary.LittleEndian.PutUint32(entry[4:], id)
		}
	}
	return nil
}

// changesProject reports whether new attributes put a file under another quota, which the kernel
// allows the supervisor but nobody in a user namespace. The id lies at offset, and the flags come first.
func changesProject(old, changed []byte, offset int) bool {
	const inheritFlag = 0x200
	return len(changed) >= offset+4 && (!bytes.Equal(old[offset:offset+4], changed[offset:offset+4]) ||
		(binary.LittleEndian.Uint32(old)^binary.LittleEndian.Uint32(changed))&inheritFlag != 0)
}

func (w *worker) setFileAttr(p *place) error {
	const sysFileGetattr, sysFileSetattr, projectOffset = 468, 469, 16
	apply := func(trap uintptr, attr []byte) error {
		return asError(unix.Syscall6(trap, uintptr(w.ownFiles), uintptr(w.cString(strconv.Itoa(p.file))), uintptr(unsafe.Pointer(unsafe.SliceData(attr))), uintptr(len(attr)), 0, 0))
	}
	old := make([]byte, 24)
	if err := apply(sysFileGetattr, old); err != nil {
		return err
	}
	if changesProject(old, w.call.data, projectOffset) {
		return unix.EINVAL
	}
	return apply(sysFileSetattr, w.call.data)
}

func (w *worker) attributeIoctl(p *place) error {
	const projectOffset, inheritFlag = 12, 0x20000000
	if p.kind != unix.S_IFREG && !p.isDir() {
		return unix.ENOTTY
	}
	if w.caller.givesPaths {
		file, err := w.reopen(p.file, unix.O_RDONLY)
		if err != nil {
			return err
		}
		p.file = file
	}
	ioctl := func(request uint32, argument []byte) error {
		return asError(unix.Syscall(unix.SYS_IOCTL, uintptr(p.file), uintptr(request), uintptr(unsafe.Pointer(&argument[0]))))
	}
	// Some file systems take a long where the request says an int.
	request, changed, old := uint32(w.call.numbers[0]), append(w.call.data, make([]byte, 8)...), make([]byte, 32)
	if request == ioctlSetXattr && ioctl(ioctlGetXattr, old) == nil && changesProject(old, changed, projectOffset) ||
		request == unix.FS_IOC_SETFLAGS && ioctl(unix.FS_IOC_GETFLAGS, old) == nil &&
			(binary.NativeEndian.Uint32(old)^binary.NativeEndian.Uint32(changed))&inheritFlag != 0 {
		return unix.EINVAL
	}
	return ioctl(request, changed)
}

func asError(_, _ uintptr, errno unix.Errno) error {
	if errno != 0 {
		return errno
	}
	return nil
}
