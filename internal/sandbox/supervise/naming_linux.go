package supervise

import (
	"errors"
	"io/fs"
	"path"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// fileInfo is what the supervisor needs to know of a file. It is zero if there is none.
type fileInfo struct {
	// kind holds the S_IFMT bits, and device the number of a device.
	kind   uint32
	device uint64
	// mountID, system and inode tell where the file is.
	mountID, system, inode uint64
	attributes             uint64
}

func (f fileInfo) exists() bool       { return f.inode != 0 || f.kind != 0 }
func (f fileInfo) isDir() bool        { return f.kind == unix.S_IFDIR }
func (f fileInfo) isLink() bool       { return f.kind == unix.S_IFLNK }
func (f fileInfo) isMountPoint() bool { return f.attributes&unix.STATX_ATTR_MOUNT_ROOT != 0 }

func (f fileInfo) sameFile(other fileInfo) bool {
	return f.exists() && f.system == other.system && f.inode == other.inode
}

// cString returns text for a system call, without allocating. It is good until the next use.
func (w *worker) cString(text string) unsafe.Pointer {
	w.text[copy(w.text[:unix.PathMax], text)] = 0
	return unsafe.Pointer(&w.text)
}

// stat describes a name in a directory without following it, or the descriptor itself if the name is empty.
func (w *worker) stat(dir int, name string) (fileInfo, error) {
	const flags = unix.AT_EMPTY_PATH | unix.AT_SYMLINK_NOFOLLOW | unix.AT_NO_AUTOMOUNT | unix.AT_STATX_DONT_SYNC
	var info unix.Statx_t
	_, _, errno := unix.Syscall6(unix.SYS_STATX, uintptr(dir), uintptr(w.cString(name)), flags,
		unix.STATX_TYPE|unix.STATX_INO|unix.STATX_MNT_ID, uintptr(unsafe.Pointer(&info)), 0)
	if errno != 0 {
		return fileInfo{}, errno
	}
	return fileInfo{
		kind: uint32(info.Mode & unix.S_IFMT), device: unix.Mkdev(info.Rdev_major, info.Rdev_minor),
		mountID: info.Mnt_id, system: unix.Mkdev(info.Dev_major, info.Dev_minor), inode: info.Ino, attributes: info.Attributes,
	}, nil
}

// openPath returns an O_PATH descriptor. The kernel is never left to follow a link:
// it would take "/" and /proc/self to be the supervisor's, and not say which links it passed.
func (w *worker) openPath(dir int, name string, flags int, resolve uint64) (int, error) {
	how := unix.OpenHow{Flags: uint64(flags | unix.O_PATH | unix.O_CLOEXEC), Resolve: resolve | unix.RESOLVE_NO_SYMLINKS}
	fd, _, errno := unix.Syscall6(unix.SYS_OPENAT2, uintptr(dir), uintptr(w.cString(name)), uintptr(unsafe.Pointer(&how)), unix.SizeofOpenHow, 0, 0)
	if errno != 0 {
		return -1, errno
	}
	return int(fd), nil
}

// statPath describes the file at an absolute path without links, below a root.
func (w *worker) statPath(root int, name string) fileInfo {
	fd, err := w.openPath(root, name, unix.O_NOFOLLOW, unix.RESOLVE_IN_ROOT)
	if err != nil {
		return fileInfo{}
	}
	defer unix.Close(fd)
	info, _ := w.stat(fd, "")
	return info
}

func (w *worker) readLink(dir int, name string) (string, error) {
	n, _, errno := unix.Syscall6(unix.SYS_READLINKAT, uintptr(dir), uintptr(w.cString(name)), uintptr(unsafe.Pointer(&w.buffer)), unix.PathMax, 0, 0)
	if errno != 0 {
		return "", errno
	}
	return string(w.buffer[:n]), nil
}

// deletedSuffix is what the kernel adds to the name of a file that has lost it.
const deletedSuffix = " (deleted)"

// nameOf returns the path of an open file, from the root of the mount namespace that it was opened in.
//
// Finding a descriptor's link in /proc costs more than reading it, and the same few numbers come up
// again and again. So the links are held open. Each reads as whatever file has its number at the time.
func (w *worker) nameOf(fd int) (string, error) {
	const mostHeld = 16
	link, held := w.ownLinks[fd]
	if !held {
		if len(w.ownLinks) == mostHeld {
			w.closeOwnLinks()
		}
		var err error
		if link, err = unix.Openat(w.ownFiles, strconv.Itoa(fd), unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err != nil {
			return "", err
		}
		w.ownLinks[fd] = link
	}
	return w.readLink(link, "")
}

func (w *worker) closeOwnLinks() {
	for _, link := range w.ownLinks {
		_ = unix.Close(link)
	}
	clear(w.ownLinks)
}

// longestPath bounds the time and memory that one call can cost the supervisor.
const longestPath = 8 * unix.PathMax

// nameOfDir is nameOf for a directory, which may lie deeper than the kernel will spell. It then climbs, as getcwd(3) does.
func (w *worker) nameOfDir(dir int) (string, error) {
	name, err := w.nameOf(dir)
	if !errors.Is(err, unix.ENAMETOOLONG) {
		return name, err
	}
	above := lookup{worker: w, at: dir}
	defer above.close()
	var below string
	for errors.Is(err, unix.ENAMETOOLONG) {
		child, _ := w.stat(above.at, "")
		if len(below) > longestPath || above.enter("..") != nil {
			return "", unix.ENAMETOOLONG
		}
		found := eachEntry(above.at, ".", func(parent int, entry fs.DirEntry) error {
			if info, _ := w.stat(parent, entry.Name()); !info.sameFile(child) {
				return nil
			}
			below = "/" + entry.Name() + below
			return fs.SkipAll
		})
		if !errors.Is(found, fs.SkipAll) {
			return "", unix.ENOENT
		}
		name, err = w.nameOf(above.at)
	}
	return name + below, err
}

// mount is one of the sandbox's mounts.
type mount struct {
	// at is where it is mounted. That is view.Path, unless an OCI runtime has it in place of a link.
	at   string
	view policy.View
	// system is the magic number of the file system.
	system int64
}

// policyPath returns the name that the policy has for a path on the mount.
func (m *mount) policyPath(name string) string {
	if m.at == m.view.Path {
		return name
	}
	return paths.Rebase(name, m.at, m.view.Path)
}

// mountOf returns the mount of an open file with that name, or nil if the name says nothing of its place in the sandbox.
// That is so for a pipe, a stream from outside, and a file that the host has moved out of its grant.
func (w *worker) mountOf(fd int, info fileInfo, name string) *mount {
	if m := w.mounts[info.mountID]; m != nil && paths.Within(name, m.at) {
		return m
	}
	if !path.IsAbs(name) {
		return nil
	}
	at := w.mountPoint(w.sandboxRoot, info.mountID, name)
	isCopy := at == ""
	if isCopy && !w.chrooted.Load() {
		// A mount namespace of the caller's own has copies. Landlock keeps it from changing them.
		if root, err := w.caller.root(); err == nil {
			at = w.mountPoint(root, info.mountID, name)
			_ = unix.Close(root)
		}
	}
	var system unix.Statfs_t
	if at == "" || unix.Fstatfs(fd, &system) != nil {
		return nil
	}
	m := &mount{at: at, view: w.Policy.Look(at), system: system.Type}
	if w.Host != nil {
		m.view = policy.View{Path: at} // It is the host's, and no grant.
	} else if m.view.Source == "" {
		m.view = w.Policy.Follow(at)
	}
	if isCopy {
		return m // Its id passes to another mount, perhaps a /proc, when its namespace ends.
	}
	const remembered = 1024
	if len(w.mounts) == remembered {
		clear(w.mounts)
	}
	w.mounts[info.mountID] = m
	return m
}

// mountPoint returns the path at or above name where a root has the mount, or "".
func (w *worker) mountPoint(root int, mountID uint64, name string) string {
	for dir := range paths.Upward(name) {
		if len(dir) < unix.PathMax {
			if info := w.statPath(root, dir); info.mountID == mountID && (info.isMountPoint() || dir == "/" && w.Host != nil) {
				return dir
			}
		}
	}
	return ""
}
