package proxy

import (
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
)

// resetAwareConn never takes a reset for the end of the data. The kernel reports a reset
// only once, so if a write is told of it, a plain read then returns io.EOF.
type resetAwareConn struct {
	net.Conn
	writing sync.Mutex
	aborted atomic.Bool
	// onAbort, if set, is called when a read finds that the connection was aborted.
	onAbort atomic.Pointer[func()]
	// detached is set once the socket has been taken back from net/http, which can then neither read nor close it.
	detached atomic.Bool
}

func (c *resetAwareConn) NetConn() net.Conn { return c.Conn }

func (c *resetAwareConn) Write(p []byte) (int, error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	n, err := writeSocket(c.Conn, p)
	if isAbort(err) {
		c.aborted.Store(true)
	}
	return n, err
}

func (c *resetAwareConn) Read(p []byte) (int, error) {
	if c.detached.Load() {
		return 0, io.ErrUnexpectedEOF
	}
	n, err := readSocket(c.Conn, p)
	if errors.Is(err, io.EOF) && isDisconnected(c.Conn) {
		c.writing.Lock() // A write cannot block on such a socket.
		if c.aborted.Load() {
			err = syscall.ECONNRESET
		}
		c.writing.Unlock()
	}
	if isAbort(err) {
		c.aborted.Store(true)
		if notify := c.onAbort.Load(); notify != nil {
			(*notify)()
		}
	}
	return n, err
}

func (c *resetAwareConn) Close() error {
	if c.detached.Load() {
		return nil
	}
	return c.Conn.Close()
}

func (c *resetAwareConn) CloseWrite() error { return closeWrite(c.Conn) }
