package inner

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"unsafe"

	"golang.org/x/sys/unix"
)

// StageClient is the supervisor's end of [SupervisorFD]. Over it the stage makes the calls that
// only work from inside: the kernel protects a mount point only from callers in its
// namespace, and a socket remembers the very text of the path that it was bound to.
// It is for one goroutine.
type StageClient int

type requestKind uint32

const (
	renameRequest requestKind = iota + 1
	unlinkRequest
	bindRequest
)

// stageRequest is one call for the stage to make. Two descriptors come with it, by SCM_RIGHTS.
type stageRequest struct {
	kind  requestKind
	flags int
	names [2]string
}

// Listener waits for the command's process to install the notifying filter,
// and returns its listener and the sandbox's root directory.
func (c StageClient) Listener() (listener, root int, err error) {
	_, fds, err := ReceiveFiles(int(c), make([]byte, 1), 2)
	if err != nil {
		return -1, -1, err
	}
	return fds[0], fds[1], nil
}

// Rename is renameat2.
func (c StageClient) Rename(fromDir int, from string, toDir int, to string, flags int) error {
	return c.send(stageRequest{renameRequest, flags, [2]string{from, to}}, fromDir, toDir)
}

// Unlink is unlinkat.
func (c StageClient) Unlink(dir int, name string, flags int) error {
	return c.send(stageRequest{unlinkRequest, flags, [2]string{name}}, dir, dir)
}

// Bind binds a socket to a raw address, with dir as the current directory.
func (c StageClient) Bind(socket, dir int, address string, umask int) error {
	return c.send(stageRequest{bindRequest, umask, [2]string{address}}, socket, dir)
}

func (c StageClient) send(request stageRequest, fds ...int) error {
	data := appendNumber(appendNumber(nil, uint64(request.kind)), uint64(request.flags))
	data = appendText(appendText(data, request.names[0]), request.names[1])
	if err := unix.Sendmsg(int(c), data, unix.UnixRights(fds...), nil, unix.MSG_NOSIGNAL); err != nil {
		return err
	}
	answer, _, err := ReceiveFiles(int(c), make([]byte, 8), 0)
	if err != nil {
		return err
	}
	if errno := unix.Errno(binary.NativeEndian.Uint64(answer)); errno != 0 {
		return errno
	}
	return nil
}

// ReceiveFiles reads one message, which must come with count descriptors.
// With any other number it returns the data and EMFILE: the kernel drops those that it has no room for.
func ReceiveFiles(socket int, buffer []byte, count int) (data []byte, fds []int, err error) {
	control := make([]byte, unix.CmsgSpace(4*count))
	n, controlLength, _, _, err := unix.Recvmsg(socket, buffer, control, unix.MSG_CMSG_CLOEXEC)
	switch {
	case errors.Is(err, unix.EINTR):
		return ReceiveFiles(socket, buffer, count)
	case err != nil:
		return nil, nil, err
	case n == 0:
		return nil, nil, io.EOF
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:controlLength]); len(messages) == 1 {
		fds, _ = unix.ParseUnixRights(&messages[0])
	}
	if len(fds) != count {
		return buffer[:n], nil, unix.EMFILE
	}
	return buffer[:n], fds, nil
}

// serveSupervisor serves the supervisor until it goes.
func serveSupervisor() {
	defer unix.Close(SupervisorFD)
	for buffer := make([]byte, 3*unix.PathMax); ; {
		data, fds, err := ReceiveFiles(SupervisorFD, buffer, 2)
		if err != nil {
			return
		}
		d := decoder{r: bytes.NewReader(data)}
		request := stageRequest{requestKind(d.number()), int(d.number()), [2]string{d.text(), d.text()}}
		var errno unix.Errno
		errors.As(request.run(fds[0], fds[1]), &errno)
		_, _ = unix.Close(fds[0]), unix.Close(fds[1])
		_ = unix.Send(SupervisorFD, appendNumber(nil, uint64(errno)), unix.MSG_NOSIGNAL)
	}
}

func (request stageRequest) run(first, second int) error {
	switch request.kind {
	case renameRequest:
		return unix.Renameat2(first, request.names[0], second, request.names[1], uint(request.flags))
	case unlinkRequest:
		return unix.Unlinkat(first, request.names[0], request.flags)
	}
	// Only an address that is a relative path needs the directory, which may be closed to the caller.
	if err := unix.Fchdir(second); err != nil {
		_ = unix.Chdir("/")
		if path := SocketPath(request.names[0]); path != "" && path[0] != '/' {
			return err
		}
	}
	unix.Umask(request.flags)
	address := append([]byte(request.names[0]), 0)
	if _, _, errno := unix.Syscall(unix.SYS_BIND, uintptr(first), uintptr(unsafe.Pointer(&address[0])), uintptr(len(address)-1)); errno != 0 {
		return errno
	}
	return nil
}

// SocketPath returns the path in a raw socket address, or "" if it has none.
func SocketPath(address string) string {
	raw := []byte(address)
	if len(raw) < 2 || binary.NativeEndian.Uint16(raw) != unix.AF_UNIX {
		return ""
	}
	return unix.ByteSliceToString(raw[2:])
}

// ListenerFlags install the notifying filter. Without the second, a signal would restart a call that the supervisor has already made.
const ListenerFlags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV

// notify adds the steps that install the notifying filter and send its listener, and the root, to the supervisor.
func (c *child) notify(filter []byte, root int) {
	rights := unix.UnixRights(0, root)
	c.add("install the supervisor's filter", unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, ListenerFlags, c.program(filter))
	c.steps[len(c.steps)-1].result = (*int32)(unsafe.Pointer(&rights[unix.CmsgLen(0)]))

	message := &unix.Msghdr{Iov: &unix.Iovec{Base: new(byte), Len: 1}, Iovlen: 1, Control: &rights[0]}
	message.SetControllen(len(rights))
	c.add("reach the supervisor", unix.SYS_SENDMSG, SupervisorFD, pin(c, message), unix.MSG_NOSIGNAL)
}
