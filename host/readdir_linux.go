package host

import (
	"encoding/binary"
	"io/fs"
	"strings"
	"sync"
	"syscall"
)

// Where the fields of a struct linux_dirent64 lie.
const (
	direntLength = 16
	direntType   = 18
	direntName   = 19
)

var listingBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// ReadDir is the inner loop of expanding a pattern. os.ReadDir sorts, and allocates twice
// for each name, which makes a walk slower than find's; this allocates for each batch.
func (d disk) ReadDir(path string) (entries []Entry, err error) {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer syscall.Close(fd)
	buffer := listingBuffers.Get().(*[32 << 10]byte)
	defer listingBuffers.Put(buffer)
	for {
		size, err := syscall.ReadDirent(fd, buffer[:])
		if err != nil {
			return entries, &fs.PathError{Op: "readdir", Path: path, Err: err}
		}
		if size == 0 {
			return entries, nil
		}
		batch := string(buffer[:size])
		if entries == nil {
			entries = make([]Entry, 0, size/32)
		}
		for at := 0; at < size; at += int(binary.NativeEndian.Uint16(buffer[at+direntLength:])) {
			name, _, _ := strings.Cut(batch[at+direntName:], "\x00")
			if name == "." || name == ".." {
				continue
			}
			kind := direntKinds[batch[at+direntType]&0xf]
			// Some file systems do not record the type.
			if kind == Missing {
				if kind, err = d.Kind(path + "/" + name); err != nil {
					return entries, err
				}
			}
			entries = append(entries, Entry{Name: name, Kind: kind})
		}
	}
}

var direntKinds = [16]Kind{
	syscall.DT_REG: File, syscall.DT_FIFO: Pipe, syscall.DT_DIR: Dir, syscall.DT_LNK: Link,
	syscall.DT_SOCK: Socket, syscall.DT_CHR: Device, syscall.DT_BLK: Device,
}
