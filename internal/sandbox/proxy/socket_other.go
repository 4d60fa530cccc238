//go:build !linux

package proxy

import "net"

func disablePacing(*net.TCPListener) {}

func unacknowledged(*net.TCPConn) int { return 0 }

func unread(*net.TCPConn) int { return 0 }

func readSocket(conn net.Conn, p []byte) (int, error) { return conn.Read(p) }

func writeSocket(conn net.Conn, p []byte) (int, error) { return conn.Write(p) }
