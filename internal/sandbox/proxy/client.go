package proxy

import (
	"bytes"
	"context"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// smallHead is how much memory the head of an HTTP request may take before it counts as large.
	smallHead = 16 << 10
	// headerLineCost is about what a parsed line takes beyond its text.
	headerLineCost = 100
	// maxLargeHeads is how many requests with a large head are served at once. More wait.
	maxLargeHeads = 32
)

// client is an accepted connection. Its peer sees a reset unless Close is called without an earlier reset.
type client struct {
	stream
	server *Server
	// delivered tells the server that the sandbox will send no more. release frees the client's slots.
	delivered, release func()
	failed             atomic.Bool

	// inHead is set while the head of an HTTP request is read, and headCost is what that takes so far.
	inHead, hasLargeHead atomic.Bool
	headCost             atomic.Int64
	// origin carries the client's plain HTTP request, while there is one.
	origin atomic.Pointer[resetAwareConn]
}

func (s *Server) newClient(conn *net.TCPConn, freeSlot func()) *client {
	s.delivering.Add(1)
	c := &client{stream: stream{Conn: conn}, server: s, delivered: sync.OnceFunc(s.delivering.Done)}
	forget := context.AfterFunc(s.ctx, func() { _ = conn.Close() })
	c.release = sync.OnceFunc(func() {
		forget()
		c.delivered()
		freeSlot()
	})
	return c
}

func (c *client) Read(p []byte) (int, error) {
	n, err := c.stream.Read(p)
	if origin := c.origin.Load(); origin != nil && isAbort(err) {
		resetOnClose(origin, true) // net/http is about to close it.
	}
	if c.inHead.Load() && !c.reserveHead(p[:n]) {
		return 0, os.ErrDeadlineExceeded
	}
	return n, err
}

// reserveHead accounts for more of a head. If that makes it large, it waits for its turn.
func (c *client) reserveHead(text []byte) bool {
	text, _, _ = bytes.Cut(text, []byte("\r\n\r\n"))
	cost := len(text) + headerLineCost*bytes.Count(text, []byte("\n"))
	if c.headCost.Add(int64(cost)) <= smallHead || c.hasLargeHead.Load() {
		return true
	}
	select {
	case c.server.largeHeads <- struct{}{}:
		c.hasLargeHead.Store(true)
		return true
	case <-time.After(c.server.requestTimeout):
	case <-c.server.ctx.Done():
	}
	return false
}

func (c *client) releaseHead() {
	c.headCost.Store(0)
	if c.hasLargeHead.Swap(false) {
		<-c.server.largeHeads
	}
}

func (c *client) Close() error {
	defer c.release()
	resetOnClose(c, c.failed.Load())
	return c.Conn.Close()
}

// reset makes Close look like a failure to the peer, rather than the end of an answer.
func (c *client) reset() { c.failed.Store(true) }
