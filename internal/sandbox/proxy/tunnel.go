package proxy

import (
	"context"
	"io"
	"net"
	"sync"
	"time"
)

// tunnel relays two connections so that each peer sees what it would if they were one:
// all that the other sent, and then a clean end if that one's was clean, or else a reset.
type tunnel struct {
	inside, outside tunnelEnd
	budget          budget
}

type tunnelEnd struct {
	net.Conn
	// stopped is closed when no more is copied from this end. err then says why, and is nil for io.EOF.
	stopped chan struct{}
	err     error
}

// join relays both ways until both are done, and closes both connections.
// It calls delivered when all that the inside had to send has been written to the outside socket.
func (s *Server) join(inside, outside net.Conn, delivered func()) {
	if endpoint, ok := outside.(*endpointConn); ok {
		endpoint.serve(s.ctx, inside)
		return
	}
	t := &tunnel{tunnelEnd{Conn: inside, stopped: make(chan struct{})}, tunnelEnd{Conn: outside, stopped: make(chan struct{})}, s.budget}
	ends := []net.Conn{inside, outside}
	for _, end := range ends {
		resetOnClose(end, true)
	}
	defer t.close()
	defer context.AfterFunc(s.ctx, t.close)()
	s.sending.Store(t, nil)
	defer s.sending.Delete(t)

	var inward sync.WaitGroup
	var inwardClean bool
	inward.Go(func() { inwardClean = t.relay(&t.inside, &t.outside) })
	outwardClean := t.relay(&t.outside, &t.inside)
	if outwardClean {
		s.sending.Delete(t)
		delivered()
	}
	if inward.Wait(); inwardClean && outwardClean {
		return
	}
	for _, end := range ends {
		if hasBacklog(end) {
			_ = end.SetReadDeadline(time.Time{})
			go t.discard(end)
			awaitAcknowledged(s.ctx, end)
		}
	}
}

// relay copies one direction, and reports whether it ended cleanly and that end was passed on.
func (t *tunnel) relay(to, from *tunnelEnd) bool {
	from.err = t.budget.copyStream(to.Conn, from.Conn)
	close(from.stopped)
	switch {
	case from.err != nil && isDisconnected(to.Conn):
		// The other direction goes on with what was received before.
		go t.discard(from.Conn)
		return false
	case from.err != nil || isDisconnected(from.Conn):
		now := time.Now()
		_, _ = to.SetReadDeadline(now), from.SetWriteDeadline(now)
		// The kernel reports a reset only once. If a write was told of it, the read here saw io.EOF.
		if <-to.stopped; from.err != nil || isAbort(to.err) {
			return false
		}
	}
	if closeWrite(to.Conn) != nil {
		return false
	}
	resetOnClose(to.Conn, false)
	return true
}

// discard reads and drops what can no longer be passed on. A peer that writes a whole request before it reads the
// answer would otherwise block for ever. One that sends more than a limit is reset, even if it has not read everything.
func (t *tunnel) discard(from net.Conn) {
	const mostDiscarded = 1 << 20
	if _, err := io.CopyN(io.Discard, from, mostDiscarded); err == nil {
		time.AfterFunc(deliveryGrace, t.close)
	}
}

func (t *tunnel) close() {
	for _, end := range []net.Conn{t.inside.Conn, t.outside.Conn} {
		// The socket goes first, because the layers above it would announce a clean end.
		if tcp, ok := unwrap[*net.TCPConn](end); ok {
			_ = tcp.Close()
		}
		_ = end.Close()
	}
}

// copyStream is io.Copy. On Linux that splices, through a large pipe that counts against the user's
// quota even while idle. So a stream gets one only when it has shown itself to be a bulk transfer, and the budget has one.
func (b budget) copyStream(to, from net.Conn) error {
	const bufferSize, bulk = 8 << 10, 256 << 10
	// Small messages are cheaper to copy, however many there are, so only reads that fill the buffer count.
	for buffer, fullReads := make([]byte, bufferSize), 0; fullReads < bulk/bufferSize; {
		n, readErr := readSocket(from, buffer)
		if n > 0 {
			if _, err := writeSocket(to, buffer[:n]); err != nil {
				return err
			}
		}
		if readErr == io.EOF { //nolint:errorlint // As in io.Copy, a wrapped one is no clean end.
			return nil
		} else if readErr != nil {
			return readErr
		}
		fullReads += n / bufferSize
	}
	var err error
	if b.takePipe() {
		defer b.returnPipe()
		_, err = io.Copy(underlying(to), underlying(from))
	} else {
		_, err = io.Copy(struct{ io.Writer }{to}, struct{ io.Reader }{from})
	}
	return err
}
