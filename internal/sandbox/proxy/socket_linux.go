package proxy

import (
	"net"

	"golang.org/x/sys/unix"
)

// disablePacing keeps the kernel from pacing what is sent to a listener's clients. They are on a loopback,
// where a system default such as BBR only spends time on timers. Reno is always available.
func disablePacing(listener *net.TCPListener) { control(listener, disableSocketPacing) }

func disableSocketPacing(fd uintptr) {
	_ = unix.SetsockoptString(int(fd), unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno")
}

// unacknowledged returns how many bytes written to a socket its peer has yet to receive.
func unacknowledged(conn *net.TCPConn) (count int) {
	control(conn, func(fd uintptr) { count, _ = unix.IoctlGetInt(int(fd), unix.SIOCOUTQ) })
	return count
}

// unread returns how many bytes a socket has received that are yet to be read.
func unread(conn *net.TCPConn) (count int) {
	control(conn, func(fd uintptr) { count, _ = unix.IoctlGetInt(int(fd), unix.SIOCINQ) })
	return count
}
