package supervise

import (
	"bytes"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// ownSockets knows the addresses that the sandbox has bound. It holds no socket open, so each ends when the command closes it.
type ownSockets struct {
	mutex sync.Mutex
	files []socketFile
	bound []ownSocket
	// watch is an epoll instance that serves as a set of weak references to the sockets of bound. The kernel removes
	// each when its last descriptor is closed, and fdinfo lists the rest by their cookies. It is nil until there is one.
	watch *os.File
}

// socketFile is held open, so that no other file can get its inode.
type socketFile struct {
	fd   int
	info fileInfo
}

// ownSocket is an abstract socket or a TCP server of the sandbox. Once it is closed, a program outside can take its address.
type ownSocket struct {
	// cookie tells it from other sockets, and network its namespace from one that the command has made.
	cookie, network uint64
	// abstract is a raw address. Each kind of socket has names of its own.
	kind     int
	abstract string
	// server is where a TCP socket listens.
	server                netip.AddrPort
	isDualStack, isSigned bool
}

// addFile takes over a descriptor. It forgets the files that were removed, and the oldest if there are more than most.
func (o *ownSockets) addFile(fd int, info fileInfo, most int) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.files = slices.DeleteFunc(o.files, func(f socketFile) bool {
		var now unix.Stat_t
		return unix.Fstat(f.fd, &now) == nil && now.Nlink == 0 && unix.Close(f.fd) == nil
	})
	if o.files = append(o.files, socketFile{fd, info}); len(o.files) > most {
		_ = unix.Close(o.files[0].fd)
		o.files = o.files[1:]
	}
}

func (o *ownSockets) hasFile(info fileInfo) bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return slices.ContainsFunc(o.files, func(f socketFile) bool { return f.info.sameFile(info) })
}

func (o *ownSockets) add(s socket, own ownSocket) (err error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.watch == nil {
		fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
		if err != nil {
			return err
		}
		o.watch = os.NewFile(uintptr(fd), "epoll")
	}
	if own.cookie, err = unix.GetsockoptUint64(s.fd, unix.SOL_SOCKET, unix.SO_COOKIE); err != nil {
		return err
	}
	own.network = s.network()
	o.forgetEnded()
	if known := slices.IndexFunc(o.bound, func(other ownSocket) bool { return other.cookie == own.cookie }); known >= 0 {
		o.bound[known] = own
		return nil
	}
	event := unix.EpollEvent{Fd: int32(own.cookie), Pad: int32(own.cookie >> 32)}
	if err := unix.EpollCtl(int(o.watch.Fd()), unix.EPOLL_CTL_ADD, s.fd, &event); err != nil && !errors.Is(err, unix.EEXIST) {
		return err
	}
	o.bound = append(o.bound, own)
	return nil
}

func (o *ownSockets) forgetEnded() {
	listing, _ := os.ReadFile("/proc/thread-self/fdinfo/" + strconv.Itoa(int(o.watch.Fd())))
	open := map[uint64]bool{}
	for line := range bytes.Lines(listing) {
		var fd, events, cookie uint64
		if _, err := fmt.Sscanf(string(line), "tfd: %d events: %x data: %x", &fd, &events, &cookie); err == nil {
			open[cookie] = true
		}
	}
	o.bound = slices.DeleteFunc(o.bound, func(own ownSocket) bool { return !open[own.cookie] })
}

// find returns a matching socket that is still open, in the same network as another.
func (o *ownSockets) find(from socket, wanted func(ownSocket) bool) (ownSocket, bool) {
	network := from.network()
	matches := func(own ownSocket) bool { return own.network == network && wanted(own) }
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if slices.ContainsFunc(o.bound, matches) {
		o.forgetEnded()
	}
	if i := slices.IndexFunc(o.bound, matches); i >= 0 {
		return o.bound[i], true
	}
	return ownSocket{}, false
}

func (o *ownSockets) hasAbstract(from socket, address []byte) bool {
	_, found := o.find(from, func(own ownSocket) bool { return own.kind == from.kind && own.abstract == string(address) })
	return found
}

func (o *ownSockets) close() {
	for _, f := range o.files {
		_ = unix.Close(f.fd)
	}
	_ = o.watch.Close()
}
