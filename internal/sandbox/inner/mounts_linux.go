package inner

import (
	"cmp"
	"errors"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// Identify returns the file at an absolute path. A link anywhere on the way is ELOOP.
func Identify(path string) (FileID, error) {
	file, err := inspect(path)
	return file.id, err
}

// checkMounts refuses a sandbox whose mounts are not those that the runner asked for.
// A launcher follows links, and another sandbox can make one while this one is built.
func checkMounts(mounts []Mount) *Message {
	mountsAt := sync.OnceValue(countMounts)
	for _, want := range mounts {
		got, err := inspect(want.Path)
		switch {
		case errors.Is(err, unix.EACCES) && got.owner != uint32(unix.Geteuid()):
			// Another user's directory keeps the command out too, and no sandbox of this user closed it.
		case err != nil, got.id != want.File, got.notMounted, want.ReadOnly && !got.readOnly,
			want.Covers > 0 && len(mountsAt()) > 0 && mountsAt()[want.Path] <= want.Covers:
			return &Message{Kind: WrongMount, Text: want.Path}
		}
	}
	return nil
}

// countMounts returns how many mounts each path has, covered ones too. It is empty without /proc.
func countMounts() map[string]uint64 {
	const mountPointField = 4
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	table, _ := os.ReadFile("/proc/self/mountinfo")
	counts := map[string]uint64{}
	for line := range strings.Lines(string(table)) {
		if fields := strings.Split(line, " "); len(fields) > mountPointField {
			counts[unescape.Replace(fields[mountPointField])]++
		}
	}
	return counts
}

type inspected struct {
	id       FileID
	owner    uint32
	readOnly bool
	// notMounted is never true before Linux 5.8, which does not tell.
	notMounted bool
}

// inspect describes the file at path, or with an error the last directory that it reached.
func inspect(path string) (inspected, error) {
	const flags = unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC
	fd, err := unix.Open("/", flags, 0)
	if err != nil {
		return inspected{}, err
	}
	defer func() { _ = unix.Close(fd) }()
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		// Asking for a directory triggers an automount, as mounting does.
		var next int
		if next, err = unix.Openat(fd, name, flags|unix.O_DIRECTORY, 0); errors.Is(err, unix.ENOTDIR) {
			next, err = unix.Openat(fd, name, flags, 0)
		}
		if err != nil {
			break
		}
		_ = unix.Close(fd)
		fd = next
	}
	var file unix.Statx_t
	var mount unix.Statfs_t
	err = cmp.Or(err, unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_TYPE|unix.STATX_UID|unix.STATX_INO, &file), unix.Fstatfs(fd, &mount))
	if file.Mode&unix.S_IFMT == unix.S_IFLNK {
		err = unix.ELOOP
	}
	return inspected{
		id:         FileID{Device: unix.Mkdev(file.Dev_major, file.Dev_minor), Inode: file.Ino},
		owner:      file.Uid,
		readOnly:   mount.Flags&unix.ST_RDONLY != 0,
		notMounted: (file.Attributes_mask&^file.Attributes)&unix.STATX_ATTR_MOUNT_ROOT != 0,
	}, err
}
