package inner

import (
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A request on [NetworkFD] is two bytes: an address family and a type of socket, or ready. The answer
// to a family is one byte: an errno, or zero with a socket attached.
const ready = unix.AF_UNSPEC

// serveSockets serves requests, and reports whether it stopped because the runner is ready.
func serveSockets() bool {
	for request := make([]byte, 2); ; {
		if n, err := unix.Read(NetworkFD, request); errors.Is(err, unix.EINTR) {
			continue
		} else if n != 2 || request[0] == ready {
			return n == 2
		}
		socket, err := unix.Socket(int(request[0]), int(request[1])|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
		if err == nil {
			err = unix.Sendmsg(NetworkFD, []byte{0}, unix.UnixRights(socket), nil, unix.MSG_NOSIGNAL)
			_ = unix.Close(socket)
		}
		if errno, failed := errors.AsType[unix.Errno](err); failed {
			_ = unix.Sendmsg(NetworkFD, []byte{byte(errno)}, nil, nil, unix.MSG_NOSIGNAL)
		}
	}
}

// Network is the runner's way into the sandbox's network namespace. A socket stays in
// the namespace where it was made, so no process inside has to relay anything.
type Network struct {
	// Stage is the other end of [NetworkFD].
	Stage *os.File
	mu    sync.Mutex
}

// Ready lets the command start.
func (n *Network) Ready() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	_, err := n.Stage.Write([]byte{ready, 0})
	return err
}

// Enter replaces a new socket with one of the sandbox's. It is a Control function
// for net.Dialer and net.ListenConfig. The error is io.EOF if the stage has gone.
func (n *Network) Enter(network, _ string, conn syscall.RawConn) error {
	socket, err := n.Socket(network)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	controlErr := conn.Control(func(fd uintptr) { err = unix.Dup3(socket, int(fd), unix.O_CLOEXEC) })
	return errors.Join(controlErr, err)
}

// Socket returns a new socket of the sandbox's, for "tcp4", "tcp6", "udp4" or "udp6".
func (n *Network) Socket(network string) (int, error) {
	family, kind := byte(unix.AF_INET), byte(unix.SOCK_STREAM)
	if strings.HasSuffix(network, "6") {
		family = unix.AF_INET6
	}
	if strings.HasPrefix(network, "udp") {
		kind = unix.SOCK_DGRAM
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, err := n.Stage.Write([]byte{family, kind}); err != nil {
		return 0, io.EOF
	}
	stage, err := n.Stage.SyscallConn()
	if err != nil {
		return 0, err
	}
	var answer []byte
	var sockets []int
	_ = stage.Control(func(fd uintptr) { answer, sockets, err = ReceiveFiles(int(fd), make([]byte, 1), 1) })
	switch {
	case len(answer) == 0:
		return 0, io.EOF
	case answer[0] != 0:
		return 0, unix.Errno(answer[0])
	case err != nil:
		return 0, err
	}
	return sockets[0], nil
}
