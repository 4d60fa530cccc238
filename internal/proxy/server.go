package proxy

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/cordonc/cordonc/policy"
)

const (
	// maxClients is how many connections one listener serves at once. More wait in its backlog.
	maxClients = 4096
	// requestTimeout is how long a client has to say where it wants to go.
	requestTimeout = 30 * time.Second
	// deliveryGrace is how long Close waits for what the sandbox sent to be passed on.
	deliveryGrace = time.Second
)

// Server carries connections between a sandbox and the outside. Its methods
// return at once, take over the listener, and must not overlap with Close.
type Server struct {
	requestTimeout time.Duration
	maxClients     int

	listeners []*net.TCPListener
	// closing ends when Close starts, and ctx when it stops waiting.
	closing, ctx        context.Context
	startClose, abandon context.CancelFunc
	// delivering counts the clients for which the sandbox's bytes may still be on their way out.
	accepting, delivering sync.WaitGroup
}

// NewServer returns a server with no listeners.
func NewServer() *Server {
	s := &Server{requestTimeout: requestTimeout, maxClients: maxClients}
	s.ctx, s.abandon = context.WithCancel(context.Background())
	s.closing, s.startClose = context.WithCancel(s.ctx)
	return s
}

// Proxy serves CONNECT, plain HTTP and SOCKS5 to the sandbox.
func (s *Server) Proxy(listener *net.TCPListener, d *Dialer) {
	web := s.startWeb(d)
	s.accept(listener, func(c *client) {
		first := make([]byte, 1)
		_ = c.SetReadDeadline(time.Now().Add(s.requestTimeout))
		if _, err := io.ReadFull(c, first); err != nil {
			_ = c.Close()
		} else if first[0] == socksVersion {
			s.serveSOCKS(c, d)
		} else {
			c.unread = first
			web.take(c)
		}
	})
}

// ForwardOut takes each connection that the sandbox makes to the listener to one place outside.
func (s *Server) ForwardOut(listener *net.TCPListener, d *Dialer, to policy.Connect) {
	s.accept(listener, func(c *client) {
		defer c.Close()
		if outside, err := d.Connect(s.ctx, to); err == nil {
			s.join(c, outside, c.delivered)
		} else {
			c.reset()
		}
	})
}

// ForwardIn takes each connection that the outside makes to the listener into the sandbox.
func (s *Server) ForwardIn(listener *net.TCPListener, dialInside func(context.Context) (net.Conn, error)) {
	s.accept(listener, func(c *client) {
		defer c.Close()
		if inside, err := dialInside(s.closing); err == nil {
			s.join(inside, c, c.delivered)
		} else {
			c.reset()
		}
	})
}

// Close ends every connection. It is called when the sandbox is gone, and first
// gives what that sent in its last moments a short time to arrive.
func (s *Server) Close() {
	s.startClose()
	for _, listener := range s.listeners {
		_ = listener.SetDeadline(time.Now())
	}
	delivered := make(chan struct{})
	go func() {
		s.accepting.Wait()
		s.delivering.Wait()
		close(delivered)
	}()
	select {
	case <-delivered:
	case <-time.After(deliveryGrace):
	}
	s.abandon()
	s.accepting.Wait()
}

// accept calls serve for each client, which it has to close.
func (s *Server) accept(listener *net.TCPListener, serve func(*client)) {
	const backlogWait, retryDelay = time.Millisecond, 50 * time.Millisecond
	unpace(listener)
	s.listeners = append(s.listeners, listener)
	slots := make(chan struct{}, s.maxClients)
	s.accepting.Go(func() {
		defer listener.Close()
		for s.ctx.Err() == nil {
			closing := s.closing.Err() != nil
			if closing {
				_ = listener.SetDeadline(time.Now().Add(backlogWait))
			}
			conn, err := listener.AcceptTCP()
			switch {
			case err == nil:
				select {
				case slots <- struct{}{}:
					go serve(s.newClient(conn, func() { <-slots }))
				case <-s.ctx.Done():
					_ = conn.Close()
				}
			case closing:
				return
			case !errors.Is(err, os.ErrDeadlineExceeded):
				time.Sleep(retryDelay) // out of descriptors, most likely
			}
		}
	})
}

// client is an accepted connection.
type client struct {
	stream
	// delivered says that the sandbox will send no more. release gives up all that the client holds.
	delivered, release func()
}

func (s *Server) newClient(conn *net.TCPConn, freeSlot func()) *client {
	s.delivering.Add(1)
	c := &client{stream: stream{Conn: conn}, delivered: sync.OnceFunc(s.delivering.Done)}
	forget := context.AfterFunc(s.ctx, func() { _ = conn.Close() })
	c.release = sync.OnceFunc(func() {
		forget()
		c.delivered()
		freeSlot()
	})
	return c
}

func (c *client) Close() error {
	defer c.release()
	return c.Conn.Close()
}

// reset makes Close look like a failure to the peer, rather than an empty answer.
func (c *client) reset() { _ = c.Conn.(*net.TCPConn).SetLinger(0) }

// join relays both ways until both are done, and closes both connections.
func (s *Server) join(inside, outside net.Conn, delivered func()) {
	closeBoth := func() { _, _ = inside.Close(), outside.Close() }
	defer context.AfterFunc(s.ctx, closeBoth)()
	var inward sync.WaitGroup
	inward.Go(func() { relay(inside, outside) })
	relay(outside, inside)
	delivered()
	inward.Wait()
	closeBoth()
}
