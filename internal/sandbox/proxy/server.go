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
	// drainTimeout is how long Drain waits for a peer that is slow to receive.
	drainTimeout = 30 * time.Second
)

// Server carries connections between a sandbox and the outside. Its methods
// return at once, take over the listener, and must not overlap with Close.
type Server struct {
	requestTimeout time.Duration
	maxClients     int
	budget         budget

	listeners []*net.TCPListener
	// closing ends when Close starts, and ctx when it stops waiting.
	closing, ctx        context.Context
	startClose, abandon context.CancelFunc
	// delivering counts the clients for which the sandbox's bytes may still be on their way out.
	accepting, delivering sync.WaitGroup
	// starting is held to start closing, and to count a client that no listener has accepted.
	starting sync.Mutex
	// sending has a key for each tunnel that may have more to send out.
	sending sync.Map
	// largeHeads has an element for each request with a large head.
	largeHeads chan struct{}
}

// NewServer returns a server with no listeners.
func NewServer() *Server {
	s := &Server{requestTimeout: requestTimeout, maxClients: maxClients, budget: newBudget(descriptorLimit()), largeHeads: make(chan struct{}, maxLargeHeads)}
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

// Close ends every connection. It is called when the sandbox is gone, and first gives what that
// sent in its last moments a short time to arrive. A connection that is cut short is reset.
func (s *Server) Close() { s.shutDown(0) }

// Drain is Close with more time for peers that are still receiving what the sandbox sent.
// It returns the number of those that did not get it all.
func (s *Server) Drain() int { return s.shutDown(drainTimeout) }

func (s *Server) shutDown(timeout time.Duration) (undelivered int) {
	s.starting.Lock()
	s.startClose()
	s.starting.Unlock()
	for _, listener := range s.listeners {
		_ = listener.SetDeadline(time.Now())
	}
	defer s.accepting.Wait()
	defer s.cutShort()
	delivered := make(chan struct{})
	go func() {
		s.accepting.Wait()
		s.delivering.Wait()
		close(delivered)
	}()
	for deadline := time.Now().Add(timeout); ; {
		// A backlog can be empty for a moment in mid-stream, so it has to be found empty twice.
		before := s.backlogs()
		select {
		case <-delivered:
			return 0
		case <-time.After(deliveryGrace):
		}
		if undelivered = s.backlogs(); before+undelivered == 0 || time.Now().After(deadline) {
			return undelivered
		}
	}
}

// cutShort ends every connection. Those that could still send out end before it returns, and the rest in the background.
func (s *Server) cutShort() {
	s.abandon()
	for t := range s.sending.Range {
		t.(*tunnel).close()
	}
}

// backlogs counts the tunnels whose outside peer has yet to receive some of what the sandbox sent.
func (s *Server) backlogs() (count int) {
	for key := range s.sending.Range {
		// On a busy machine it is the relay that lags, and the data waits before it.
		if t := key.(*tunnel); hasBacklog(t.outside.Conn) || hasUnread(t.inside.Conn) && !isDisconnected(t.outside.Conn) {
			count++
		}
	}
	return count
}

// acquire waits for a slot in a semaphore, and reports false if the server is closed first.
func (s *Server) acquire(slots chan<- struct{}) bool {
	select {
	case slots <- struct{}{}:
		return true
	case <-s.ctx.Done():
		return false
	}
}

// accept calls serve for each client, which it has to close.
func (s *Server) accept(listener *net.TCPListener, serve func(*client)) {
	const backlogWait, retryDelay = time.Millisecond, 50 * time.Millisecond
	if !listener.Addr().(*net.TCPAddr).IP.IsUnspecified() { // Other machines reach such a listener, and their traffic needs pacing.
		disablePacing(listener)
	}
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
				resetOnClose(conn, true)
				if s.acquire(slots) && s.acquire(s.budget.clients) {
					go serve(s.newClient(conn, func() { _, _ = <-slots, <-s.budget.clients }))
				} else {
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
