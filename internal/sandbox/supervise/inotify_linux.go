package supervise

import (
	"encoding/binary"
	"iter"

	"golang.org/x/sys/unix"
)

// change is one event of inotify(7).
type change struct {
	watch int
	mask  uint32
	name  string
}

// changes yields the events in what one read returned.
func changes(data []byte) iter.Seq[change] {
	return func(yield func(change) bool) {
		for len(data) >= unix.SizeofInotifyEvent {
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(data[12:]))
			watch, mask := int32(binary.NativeEndian.Uint32(data)), binary.NativeEndian.Uint32(data[4:])
			if !yield(change{int(watch), mask, unix.ByteSliceToString(data[unix.SizeofInotifyEvent:end])}) {
				return
			}
			data = data[end:]
		}
	}
}

// discard closes an inotify descriptor without the many milliseconds that the last close
// waits, even in a process that is exiting. It leaves the descriptor in flight to a socket
// that is in flight to itself, so the last close falls to the kernel's garbage collector.
func discard(fd int) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		_ = unix.Close(fd)
		return
	}
	_ = unix.Sendmsg(ends[0], []byte{0}, unix.UnixRights(fd, ends[1]), nil, 0)
	_, _, _ = unix.Close(fd), unix.Close(ends[1]), unix.Close(ends[0])
}

// signal makes an eventfd readable.
func signal(eventfd int) { _, _ = unix.Write(eventfd, binary.NativeEndian.AppendUint64(nil, 1)) }
