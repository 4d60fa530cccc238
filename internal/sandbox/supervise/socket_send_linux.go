package supervise

import (
	"encoding/binary"
	"errors"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// mostVectors is the kernel's UIO_MAXIOV.
	mostVectors = 1024
	// streamChunk is how much of a stream's data is copied at a time.
	streamChunk = 128 << 10
	// sizeofMmsghdr is that of a msghdr and the length that follows it.
	sizeofMmsghdr = unix.SizeofMsghdr + 8
)

// span is a struct iovec of the caller's.
type span struct{ address, length uint64 }

// message is what a call is to send. Its data is still in the caller's memory.
type message struct {
	address, control []byte
	data             []span
}

// send serves sendto, sendmsg and sendmmsg.
func (w *worker) send() error {
	s, err := w.socket()
	if err != nil {
		return err
	}
	switch args := w.call.args; w.call.op {
	case opSendto:
		w.value, err = w.transmit(s, message{address: w.call.data, data: []span{{args[1], args[2]}}})
	case opSendmsg:
		w.value, _, err = w.sendMessage(s, args[1])
	default:
		err = w.sendMessages(s, args[1], min(int(uint32(args[2])), mostVectors))
	}
	return err
}

func (w *worker) sendMessages(s socket, headers uint64, count int) (err error) {
	for whole := true; w.value < count && whole; w.value++ {
		header, sent := headers+uint64(w.value)*sizeofMmsghdr, 0
		if sent, whole, err = w.sendMessage(s, header); err == nil {
			err = w.store(header+unix.SizeofMsghdr, uint32(sent))
		}
		if err != nil {
			break
		}
	}
	if w.value > 0 {
		return nil
	}
	return err
}

// store writes numbers to the caller's memory.
func (w *worker) store(address uint64, numbers ...uint32) error {
	data, _ := binary.Append(nil, binary.NativeEndian, numbers)
	if !w.listener.waiting(w.call.id) {
		return unix.ESRCH
	}
	return w.caller.write(address, data)
}

// sendMessage sends what a struct msghdr describes, and reports whether that was all of it.
func (w *worker) sendMessage(s socket, header uint64) (sent int, whole bool, err error) {
	defer w.releaseFrom(len(w.held))
	m, err := w.readMessage(header)
	if err == nil {
		m.control, err = w.translateControl(s, m.control)
	}
	if err != nil {
		return 0, false, err
	}
	size := m.size()
	sent, err = w.transmit(s, m)
	return sent, uint64(sent) == size, err
}

func (w *worker) readMessage(address uint64) (m message, err error) {
	const mostControl, sizeofSockaddrStorage = 128 << 10, 128
	var header struct {
		name       uint64
		nameLength int32
		vectors    span
		control    span
		_          int32
	}
	if err := w.caller.read(address, unsafe.Slice((*byte)(unsafe.Pointer(&header)), unix.SizeofMsghdr)); err != nil {
		return m, err
	}
	switch {
	case header.name == 0:
	case header.nameLength < 0:
		return m, unix.EINVAL
	default:
		m.address = make([]byte, min(header.nameLength, sizeofSockaddrStorage))
	}
	if header.vectors.length > mostVectors {
		return m, unix.EMSGSIZE
	}
	if header.control.length > mostControl {
		return m, unix.ENOBUFS
	}
	m.data, m.control = make([]span, header.vectors.length), make([]byte, header.control.length)
	vectors := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(m.data))), len(m.data)*unix.SizeofIovec)
	return m, errors.Join(w.caller.read(header.name, m.address), w.caller.read(header.vectors.address, vectors), w.caller.read(header.control.address, m.control))
}

// size returns the length of the data, capped at MAX_RW_COUNT as in the kernel.
func (m *message) size() (total uint64) {
	const most = 1<<31 - 4096
	for _, part := range m.data {
		total = min(total+min(part.length, most), most)
	}
	return total
}

// plainControl is the ancillary data, by level and type, that contains no pointer or descriptor and takes no privilege.
var plainControl = [][2]int32{
	{unix.SOL_SOCKET, unix.SO_TIMESTAMPING}, {unix.SOL_SOCKET, unix.SCM_TXTIME},
	{unix.SOL_IP, unix.IP_PKTINFO}, {unix.SOL_IP, unix.IP_TOS}, {unix.SOL_IP, unix.IP_TTL},
	{unix.SOL_IPV6, unix.IPV6_PKTINFO}, {unix.SOL_IPV6, unix.IPV6_TCLASS}, {unix.SOL_IPV6, unix.IPV6_HOPLIMIT}, {unix.SOL_IPV6, unix.IPV6_DONTFRAG},
}

// plainLevels have only such types.
var plainLevels = []int32{unix.SOL_UDP, unix.SOL_TLS, unix.IPPROTO_SCTP, unix.SOL_ALG}

// translateControl rewrites the caller's ancillary data for the supervisor to send. The descriptors of SCM_RIGHTS become the
// supervisor's copies, and a type that could use the supervisor's privileges is refused.
func (w *worker) translateControl(s socket, control []byte) (translated []byte, err error) {
	const mostRights = 253
	for rights := 0; len(control) >= unix.SizeofCmsghdr; {
		length := binary.NativeEndian.Uint64(control)
		if length < unix.SizeofCmsghdr || length > uint64(len(control)) {
			return nil, unix.EINVAL
		}
		level, kind := int32(binary.NativeEndian.Uint32(control[8:])), int32(binary.NativeEndian.Uint32(control[12:]))
		entry := make([]byte, unix.CmsgSpace(int(length)-unix.SizeofCmsghdr))
		copy(entry, control[:length])
		control = control[min(len(entry), len(control)):]
		switch {
		case level == unix.SOL_SOCKET && kind == unix.SCM_CREDENTIALS:
			// The kernel accepts only the sender's own, and adds those for a receiver that asks.
			continue
		case level == unix.SOL_SOCKET && kind == unix.SCM_RIGHTS:
			for numbers := entry[unix.SizeofCmsghdr:length]; len(numbers) >= 4; numbers = numbers[4:] {
				number := int(int32(binary.NativeEndian.Uint32(numbers)))
				if rights++; rights > mostRights {
					return nil, unix.EINVAL
				} else if number < 0 {
					return nil, unix.EBADF
				}
				copied, err := w.hold(w.caller.file(number))
				if err != nil {
					return nil, err
				}
				binary.NativeEndian.PutUint32(numbers, uint32(copied))
			}
		case s.family != unix.AF_UNIX && !slices.Contains(plainControl, [2]int32{level, kind}) && !slices.Contains(plainLevels, level):
			return nil, unix.EPERM
		}
		translated = append(translated, entry...)
	}
	return translated, nil
}

// fill copies the next of a message's data.
func (m *message) fill(from *caller, buffer []byte) error {
	for len(buffer) > 0 {
		next := &m.data[0]
		n := min(next.length, uint64(len(buffer)))
		if err := from.read(next.address, buffer[:n]); err != nil {
			return err
		}
		if buffer, *next = buffer[n:], (span{next.address + n, next.length - n}); next.length == 0 {
			m.data = m.data[1:]
		}
	}
	return nil
}

// transmit sends a message, a stream's in parts, and returns how many bytes went.
func (w *worker) transmit(s socket, m message) (sent int, err error) {
	const largestPacket = 1 << 16
	flags, size := w.call.flags, int(m.size())
	chunk := min(size, streamChunk)
	if s.kind != unix.SOCK_STREAM {
		if chunk = size; size > largestPacket && size > s.option(unix.SOL_SOCKET, unix.SO_SNDBUF) {
			return 0, unix.EMSGSIZE
		}
	}
	if flags&unix.MSG_ZEROCOPY != 0 && s.option(unix.SOL_SOCKET, unix.SO_ZEROCOPY) != 0 {
		return 0, unix.ENOBUFS // which tells the program to send a copy
	}
	wait, buffer := w.waitOn(s, flags), make([]byte, chunk)
	for pending := buffer[:0]; ; m.control, m.address, flags = nil, nil, flags&^unix.MSG_FASTOPEN {
		if len(pending) == 0 {
			pending = buffer[:min(chunk, size-sent)]
			if err = m.fill(w.caller, pending); err != nil {
				break
			}
		}
		var n int
		if n, err = w.sendPart(s, &m, pending, flags, wait); err != nil {
			break
		}
		if pending, sent = pending[n:], sent+n; sent == size || s.kind != unix.SOCK_STREAM {
			return sent, nil
		}
	}
	if sent > 0 {
		return sent, nil
	}
	if errors.Is(err, unix.EPIPE) && s.kind == unix.SOCK_STREAM && flags&unix.MSG_NOSIGNAL == 0 {
		if state, err := w.caller.status(w.buffer[:]); err == nil && w.listener.waiting(w.call.id) {
			_ = unix.Tgkill(int(state.number("Tgid", 0, 10)), w.call.thread, unix.SIGPIPE)
		}
	}
	return 0, err
}

// sendPart sends at least some of data, and waits for that if the caller would.
func (w *worker) sendPart(s socket, m *message, data []byte, flags int, wait *socketWait) (int, error) {
	for held := len(w.held); ; w.releaseFrom(held) {
		address, err := w.sendAddress(s, m.address)
		if err != nil {
			return 0, err
		}
		// If the caller has exited, its id may have been reused, and the data read from another process.
		if !w.listener.waiting(w.call.id) {
			return 0, unix.ESRCH
		}
		header := unix.Msghdr{
			Name: unsafe.SliceData(address), Namelen: uint32(len(address)), Control: unsafe.SliceData(m.control), Controllen: uint64(len(m.control)),
			Iov: &unix.Iovec{Base: unsafe.SliceData(data), Len: uint64(len(data))}, Iovlen: 1,
		}
		n, _, errno := unix.Syscall(unix.SYS_SENDMSG, uintptr(s.fd), uintptr(unsafe.Pointer(&header)), uintptr(flags|unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL))
		switch {
		case errno == 0:
			return int(n), nil
		case errno == unix.EAGAIN && s.family == unix.AF_UNIX && address != nil:
			err = wait.briefly(errno)
		case errno == unix.EINPROGRESS:
			flags &^= unix.MSG_FASTOPEN
			fallthrough
		case errno == unix.EAGAIN:
			err = wait.untilWritable(errno)
		default:
			err = errno
		}
		if err != nil {
			return 0, err
		}
	}
}

// sendAddress is [worker.destination] for a send.
func (w *worker) sendAddress(s socket, address []byte) ([]byte, error) {
	switch {
	case len(address) == 0:
		return nil, nil
	case s.kind == unix.SOCK_STREAM && (s.family == unix.AF_UNIX || w.Sockets.IP), s.kind == unix.SOCK_SEQPACKET && s.family == unix.AF_UNIX:
		return address, nil // which the kernel ignores or refuses
	}
	address, err := w.destination(s, address)
	if s.family == unix.AF_NETLINK {
		// With an address the kernel would go by the sender's privileges alone, and not by those of the socket's maker.
		return nil, err
	}
	return address, err
}
