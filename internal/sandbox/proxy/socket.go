package proxy

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

// unwrap returns the first connection of type T among conn and those that it wraps.
func unwrap[T net.Conn](conn net.Conn) (found T, ok bool) {
	for {
		if found, ok = conn.(T); ok {
			return found, true
		}
		wrapper, wraps := conn.(interface{ NetConn() net.Conn })
		if !wraps {
			return found, false
		}
		conn = wrapper.NetConn()
	}
}

func control(conn syscall.Conn, use func(fd uintptr)) {
	if socket, err := conn.SyscallConn(); err == nil {
		_ = socket.Control(use)
	}
}

// resetOnClose chooses whether closing a socket sends a reset. It does so with SO_LINGER, which also applies if this process is killed.
func resetOnClose(conn net.Conn, reset bool) {
	if tcp, ok := unwrap[*net.TCPConn](conn); ok && reset {
		_ = tcp.SetLinger(0)
	} else if ok {
		_ = tcp.SetLinger(-1)
	}
}

// isDisconnected reports whether a socket was reset, timed out, or is closed in both directions.
func isDisconnected(conn net.Conn) bool {
	tcp, ok := unwrap[*net.TCPConn](conn)
	connected := !ok
	if ok {
		control(tcp, func(fd uintptr) { connected = hasPeer(syscall.Getpeername, fd) })
	}
	return !connected
}

// hasPeer is generic because the type of a descriptor differs between systems.
func hasPeer[FD ~int | ~uintptr](getpeername func(FD) (syscall.Sockaddr, error), fd uintptr) bool {
	_, err := getpeername(FD(fd))
	return err == nil
}

// hasBacklog reports whether a peer that is still there has yet to receive some of what was written to it.
func hasBacklog(conn net.Conn) bool {
	tcp, ok := unwrap[*net.TCPConn](conn)
	return ok && unacknowledged(tcp) > 0 && !isDisconnected(tcp)
}

// hasUnread reports whether a socket has received data that is yet to be read.
func hasUnread(conn net.Conn) bool {
	tcp, ok := unwrap[*net.TCPConn](conn)
	return ok && unread(tcp) > 0
}

// awaitAcknowledged waits until the peer has all that was written, since a reset would discard the rest. No event signals that, so it polls.
func awaitAcknowledged(ctx context.Context, conn net.Conn) {
	const longestPause = 250 * time.Millisecond
	for pause := time.Millisecond; ctx.Err() == nil && hasBacklog(conn); pause = min(2*pause, longestPause) {
		time.Sleep(pause)
	}
}

// isAbort reports whether an error means that the peer's data was cut short. A reset
// that follows a clean end of the data is EPIPE, and a deadline or a Close is this side's doing.
func isAbort(err error) bool {
	return err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, syscall.EPIPE) &&
		!errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, net.ErrClosed)
}
