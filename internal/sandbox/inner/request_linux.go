package inner

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// StageClient is the supervisor's end of [SupervisorFD]. Over it the stage makes the calls that only work from
// inside: some opens depend on the opener's namespaces, and a socket remembers the very text of the path that it was bound to.
type StageClient struct {
	socket int
	// mutex is held from a request to its answer.
	mutex sync.Mutex
}

// NewStageClient takes over a socket whose other end is to be the stage's.
func NewStageClient(socket int) *StageClient { return &StageClient{socket: socket} }

type requestKind uint32

const (
	openRequest requestKind = iota + 1
	bindRequest
)

// Listener waits for the command's process to install the notifying filter,
// and returns its listener, the sandbox's root directory, and the stage's pid in the sandbox.
func (c *StageClient) Listener() (listener, root, stage int, err error) {
	data, fds, err := ReceiveFiles(c.socket, make([]byte, 8), 2)
	if err != nil {
		return -1, -1, 0, err
	}
	return fds[0], fds[1], int(binary.NativeEndian.Uint64(data)), nil
}

// Open opens an existing file by a path without links, and gives no more of the stage's own
// entries in /proc than the command gets. With O_PATH it follows a link at the end.
func (c *StageClient) Open(path string, flags int) (int, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err := c.send(openRequest, flags, path, nil); err != nil {
		return -1, err
	}
	// The result comes second, when the stage has closed its copy.
	_, fds, dropped := ReceiveFiles(c.socket, make([]byte, 1), 1)
	if err := cmp.Or(c.result(), dropped); err != nil {
		for _, fd := range fds {
			_ = unix.Close(fd)
		}
		return -1, err
	}
	return fds[0], nil
}

// Bind binds a socket to a raw address, with dir as the current directory.
func (c *StageClient) Bind(socket, dir int, address []byte, umask int) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err := c.send(bindRequest, umask, string(address), unix.UnixRights(socket, dir)); err != nil {
		return err
	}
	return c.result()
}

// Shutdown makes all calls fail, including those that wait.
func (c *StageClient) Shutdown() { _ = unix.Shutdown(c.socket, unix.SHUT_RDWR) }

// Close must come after all calls have returned.
func (c *StageClient) Close() { _ = unix.Close(c.socket) }

func (c *StageClient) send(kind requestKind, number int, text string, rights []byte) error {
	if len(text) >= unix.PathMax {
		return unix.ENAMETOOLONG
	}
	return unix.Sendmsg(c.socket, appendText(appendNumber(appendNumber(nil, uint64(kind)), uint64(number)), text), rights, nil, unix.MSG_NOSIGNAL)
}

func (c *StageClient) result() error {
	answer, _, err := ReceiveFiles(c.socket, make([]byte, 8), 0)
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
	for buffer := make([]byte, 2*unix.PathMax); ; {
		// Only a bind comes with descriptors.
		data, fds, err := ReceiveFiles(SupervisorFD, buffer, 2)
		if data == nil {
			return
		}
		d := decoder{r: bytes.NewReader(data)}
		switch kind, number, text := requestKind(d.number()), int(d.number()), d.text(); {
		case kind == openRequest:
			var rights []byte
			var fd int
			if fd, err = openForCommand(text, number); err == nil {
				fds, rights = []int{fd}, unix.UnixRights(fd)
			}
			if unix.Sendmsg(SupervisorFD, []byte{0}, rights, nil, unix.MSG_NOSIGNAL) != nil {
				return
			}
		case err == nil:
			err = bindForCommand(fds[0], fds[1], []byte(text), number)
		}
		for _, fd := range fds {
			_ = unix.Close(fd)
		}
		var errno unix.Errno
		errors.As(err, &errno)
		_ = unix.Send(SupervisorFD, appendNumber(nil, uint64(errno)), unix.MSG_NOSIGNAL)
	}
}

// ListenerFlags install the notifying filter. Without the second, a signal would restart a call that the supervisor has already made.
const ListenerFlags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV

// restartFlag returns the flag with which a signal restarts a call that the supervisor has yet to
// receive, or 0 if the kernel lacks it. The kernel checks the flags before it reads the program.
func restartFlag() uintptr {
	const restartBeforeRecv = 1 << 6
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, ListenerFlags|restartBeforeRecv, 0); errno == unix.EFAULT {
		return restartBeforeRecv
	}
	return 0
}

// notify adds the steps that install the notifying filter and send its listener, and the root, to the supervisor.
func (c *child) notify(filter []byte, root int, key uint64) {
	rights := unix.UnixRights(0, root)
	c.add("install the supervisor's filter", unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, ListenerFlags|restartFlag(), c.program(filter))
	listener := (*int32)(unsafe.Pointer(&rights[unix.CmsgLen(0)]))
	c.steps[len(c.steps)-1].result = listener

	message := &unix.Msghdr{Iov: &unix.Iovec{Base: &appendNumber(nil, uint64(unix.Getpid()))[0], Len: 8}, Iovlen: 1, Control: &rights[0]}
	message.SetControllen(len(rights))
	c.add("reach the supervisor", unix.SYS_SENDMSG, SupervisorFD, pin(c, message), unix.MSG_NOSIGNAL, uintptr(key))
	// While this copy is open, an execve would wait for ever for a runner that has been killed.
	c.steps[len(c.steps)-1].thenClose = listener
}
