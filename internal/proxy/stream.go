package proxy

import (
	"bufio"
	"bytes"
	"io"
	"net"
)

// stream is a connection from which some bytes were read too early.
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
		return s.Conn.Read(p)
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// CloseWrite also lets net/http deliver an error before it closes.
func (s *stream) CloseWrite() error { return closeWrite(s.Conn) }

func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}

func (s *stream) socket() net.Conn { return s.Conn }

// bare returns the socket under a stream, which leaves out what is unread.
func bare(conn net.Conn) net.Conn {
	if s, ok := conn.(interface{ socket() net.Conn }); ok {
		return s.socket()
	}
	return conn
}

// relay copies one direction to its end, and passes the end on. After an error it closes
// only its destination: what the source has yet to be sent is the other direction's.
//
// On Linux io.Copy splices, through a large pipe that counts against the user's quota
// even while idle. So a stream gets one only when it has shown itself to be a bulk transfer.
func relay(to, from net.Conn) {
	const bufferSize, bulk = 8 << 10, 256 << 10
	copied, err := io.CopyBuffer(struct{ io.Writer }{to}, io.LimitReader(from, bulk), make([]byte, bufferSize))
	if err == nil && copied == bulk {
		_, err = io.Copy(bare(to), bare(from))
	}
	if err != nil {
		_ = to.Close()
	} else {
		_ = closeWrite(to)
	}
}
