package proxy

import (
	"io"
	"net"
	"unsafe"

	"golang.org/x/sys/unix"
)

// readSocket is conn.Read, and writeSocket is conn.Write. For TCP they make raw system calls, which is safe
// because the socket never blocks. An ordinary call wakes the runtime's monitor thread whenever the process
// has been idle, and for small messages that costs more than relaying them.
func readSocket(conn net.Conn, p []byte) (int, error) {
	tcp, isTCP := conn.(*net.TCPConn)
	if !isTCP || len(p) == 0 {
		return conn.Read(p)
	}
	socket, err := tcp.SyscallConn()
	if err != nil {
		return 0, err
	}
	n, err := transfer(socket.Read, "read", unix.SYS_READ, p)
	if n == 0 && err == nil {
		return 0, io.EOF
	}
	return n, err
}

func writeSocket(conn net.Conn, p []byte) (int, error) {
	tcp, isTCP := conn.(*net.TCPConn)
	if !isTCP || len(p) == 0 {
		return conn.Write(p)
	}
	socket, err := tcp.SyscallConn()
	if err != nil {
		return 0, err
	}
	n, err := transfer(socket.Write, "write", unix.SYS_WRITE, p)
	if err != nil || n == len(p) {
		return n, err
	}
	rest, err := conn.Write(p[n:])
	return n + rest, err
}

// transfer makes one read or write, once the socket is ready for it.
func transfer(whenReady func(func(fd uintptr) bool) error, name string, call uintptr, p []byte) (int, error) {
	var n uintptr
	var errno unix.Errno
	err := whenReady(func(fd uintptr) bool {
		for errno = unix.EINTR; errno == unix.EINTR; {
			n, _, errno = unix.RawSyscall(call, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)))
		}
		return errno != unix.EAGAIN
	})
	if err != nil {
		return 0, err
	} else if errno != 0 {
		return 0, &net.OpError{Op: name, Net: "tcp", Err: errno}
	}
	return int(n), nil
}
