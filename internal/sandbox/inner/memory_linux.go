package inner

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// memoryMeter adds up the sandbox's processes and the files in its tmpfs mounts.
type memoryMeter struct {
	// mounts holds each tmpfs once, by its device.
	mounts map[uint64]tmpfs
}

type tmpfs struct {
	fd int
	// before is what it held when the command started.
	before uint64
}

func newMemoryMeter(spec *Spec) (*memoryMeter, error) {
	if spec.OnHost {
		return &memoryMeter{}, nil
	}
	// Any other /proc would list processes that are not the sandbox's.
	if self, err := os.Readlink("/proc/self"); err != nil || self != "1" {
		return nil, unix.ENOTSUP
	}
	m := &memoryMeter{mounts: map[uint64]tmpfs{}}
	for _, path := range spec.Tmpfs {
		fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			continue // A deny covers it.
		}
		var info unix.Stat_t
		if err := unix.Fstat(fd, &info); err != nil {
			return nil, err
		}
		m.mounts[info.Dev] = tmpfs{fd, tmpfsBytes(fd)}
	}
	return m, nil
}

func tmpfsBytes(fd int) uint64 {
	// What the kernel itself charges a tmpfs for an empty file.
	const inodeSize = 1024
	var info unix.Statfs_t
	if unix.Fstatfs(fd, &info) != nil || info.Type != unix.TMPFS_MAGIC {
		return 0
	}
	return (info.Blocks-info.Bfree)*uint64(info.Bsize) + (info.Files-info.Ffree)*inodeSize
}

func (m *memoryMeter) measure(int) (used uint64, err error) {
	for _, mount := range m.mounts {
		used += max(tmpfsBytes(mount.fd), mount.before) - mount.before
	}
	pids, err := processes()
	if os.Getpid() != 1 {
		pids, err = Descendants(os.Getpid())
	}
	for _, pid := range pids {
		if pid > 1 {
			size, err := processBytes("/proc/" + strconv.Itoa(pid))
			if err != nil && !hasEnded(err) {
				return 0, err
			}
			used += size
		}
	}
	return used, err
}

func hasEnded(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ESRCH) }

func processBytes(dir string) (uint64, error) {
	if size, err := statusBytes(dir); size > 0 || err != nil {
		return size, err
	}
	// Once its first thread has ended, only the others show a process's memory.
	threads, err := os.ReadDir(dir + "/task")
	for _, thread := range threads {
		if size, err := statusBytes(dir + "/task/" + thread.Name()); size > 0 || err != nil && !hasEnded(err) {
			return size, err
		}
	}
	return 0, err
}

// statusBytes leaves out the pages of files, which the kernel can drop.
func statusBytes(dir string) (size uint64, err error) {
	status, err := os.ReadFile(dir + "/status")
	for line := range bytes.Lines(status) {
		switch key, value, _ := bytes.Cut(line, []byte(":")); string(key) {
		case "RssAnon", "RssShmem", "VmSwap", "VmPTE":
			kibibytes, _ := strconv.ParseUint(string(bytes.Trim(value, " \tkB\n")), 10, 64)
			size += kibibytes << 10
		}
	}
	return size, err
}
