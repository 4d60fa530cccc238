package proxy

import (
	"bufio"
	"bytes"
	"net"
)

// stream is a connection with bytes that were read ahead, such as those after a CONNECT. Read returns them first.
type stream struct {
	net.Conn
	unread []byte
}

func buffered(reader *bufio.Reader) []byte {
	early, _ := reader.Peek(reader.Buffered())
	return bytes.Clone(early)
}

func (s *stream) Read(p []byte) (int, error) {
	if len(s.unread) == 0 {
		return readSocket(s.Conn, p)
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *stream) Write(p []byte) (int, error) { return writeSocket(s.Conn, p) }

// CloseWrite also lets net/http deliver an error before it closes.
func (s *stream) CloseWrite() error { return closeWrite(s.Conn) }

func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}

func (s *stream) NetConn() net.Conn { return s.Conn }

func (s *stream) socket() net.Conn { return s.Conn }

// underlying returns the socket under a stream, which io.Copy can splice. The bytes that were read ahead must have been consumed.
func underlying(conn net.Conn) net.Conn {
	if s, ok := conn.(interface{ socket() net.Conn }); ok {
		return s.socket()
	}
	return conn
}
