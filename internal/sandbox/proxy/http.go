package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/policy"
)

// web serves the clients that speak HTTP. It is the listener of its own http.Server.
type web struct {
	*Server
	dialer    *Dialer
	clients   chan *client
	transport *Transport
}

// clientKey is the key under which a request carries its client.
type clientKey struct{}

func (s *Server) startWeb(d *Dialer) *web {
	const idleTimeout = 5 * time.Minute
	w := &web{Server: s, dialer: d, clients: make(chan *client), transport: NewTransport(d)}
	server := &http.Server{
		Handler: w, ErrorLog: discardLog, BaseContext: func(net.Listener) context.Context { return s.ctx },
		ReadHeaderTimeout: s.requestTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ConnContext: func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, clientKey{}, c) },
		ConnState: func(conn net.Conn, state http.ConnState) {
			c := conn.(*client)
			c.inHead.Store(state == http.StateNew || state == http.StateIdle)
			if state != http.StateActive {
				c.releaseHead()
			}
		},
	}
	go func() { _ = server.Serve(w) }()
	return w
}

func (w *web) take(c *client) {
	select {
	case w.clients <- c:
	case <-w.ctx.Done():
		_ = c.Close()
	}
}

func (w *web) Accept() (net.Conn, error) {
	select {
	case c := <-w.clients:
		return c, nil
	case <-w.ctx.Done():
		return nil, net.ErrClosed
	}
}

// Close is called once Accept has failed.
func (w *web) Close() error {
	w.transport.CloseIdleConnections()
	return nil
}

func (*web) Addr() net.Addr { return &net.TCPAddr{} }

func (w *web) ServeHTTP(out http.ResponseWriter, request *http.Request) {
	c := request.Context().Value(clientKey{}).(*client)
	c.inHead.Store(false)
	switch {
	case request.Method == http.MethodConnect:
		w.connect(c, out, request)
	case request.URL.Scheme == "http" && w.dialer.Inspector.coversURL(request.URL):
		w.dialer.Inspector.forward(out, request, "http", request.URL.Host)
	case request.URL.Scheme == "http":
		(&plainRequest{web: w, client: c, out: out}).forward(request)
	default:
		http.Error(out, "cordonc: this proxy takes http:// URLs, and CONNECT for all else", http.StatusBadRequest)
	}
}

func (w *web) connect(c *client, out http.ResponseWriter, request *http.Request) {
	// net/http would take a client that has sent all it has to send for one that has left.
	outside, err := w.dialer.DialContext(w.ctx, "tcp", request.URL.Host)
	if err != nil {
		// What follows the request was meant for the tunnel.
		out.Header().Set("Connection", "close")
		fail(out, err)
		return
	}
	if c.hijack(out) != nil {
		_ = outside.Close()
		return
	}
	_, _ = io.WriteString(c, "HTTP/1.1 200 Connection established\r\n\r\n") // If this fails, so does the relay.
	// Returning frees the request and its buffers.
	go w.join(c, outside, c.delivered)
}

// hijack takes the client back from net/http, with what that has read ahead.
func (c *client) hijack(out http.ResponseWriter) error {
	_, buffer, err := http.NewResponseController(out).Hijack()
	if err == nil {
		c.unread = buffered(buffer.Reader)
	}
	return err
}

// malformed is an error in what a client asked for.
type malformed struct{ error }

func parseAuthority(text string) (policy.Connect, error) {
	to, err := policy.ParseConnect(text)
	if err != nil {
		return to, malformed{err}
	}
	return to, nil
}

func fail(out http.ResponseWriter, err error) {
	status, text := http.StatusBadGateway, "cordonc: "+escape.Printable(err.Error())
	if _, ok := errors.AsType[malformed](err); ok {
		status = http.StatusBadRequest
	} else if refusal, ok := errors.AsType[*Refusal](err); ok {
		status = http.StatusForbidden
		if len(refusal.Remedy) > 0 {
			text += fmt.Sprintf("\nto allow it, add to the policy: %s", refusal.Remedy)
		} else if refusal.Hint != "" {
			text += "\nhint: " + escape.Printable(refusal.Hint)
		}
		// Most clients drop the body of an answer to CONNECT.
		out.Header().Set("X-Cordonc-Refusal", strings.ReplaceAll(text, "\n", "; "))
	}
	http.Error(out, text, status)
}
