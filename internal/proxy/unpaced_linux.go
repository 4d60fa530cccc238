package proxy

import (
	"net"

	"golang.org/x/sys/unix"
)

// unpace keeps the kernel from pacing what is sent to a listener's clients. They are on a loopback,
// where a system default such as BBR only spends time on timers. Reno is always available.
func unpace(listener *net.TCPListener) {
	if socket, err := listener.SyscallConn(); err == nil {
		_ = socket.Control(func(fd uintptr) { _ = unix.SetsockoptString(int(fd), unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno") })
	}
}
