package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync"
	"time"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// web serves the clients that speak HTTP. It is the listener of its own http.Server.
type web struct {
	*Server
	dialer    *Dialer
	clients   chan *client
	transport *Transport
	plain     httputil.ReverseProxy
}

func (s *Server) startWeb(d *Dialer) *web {
	const idleTimeout, flushInterval = 5 * time.Minute, 20 * time.Millisecond
	silent := log.New(io.Discard, "", 0)
	w := &web{Server: s, dialer: d, clients: make(chan *client), transport: NewTransport(d)}
	w.plain = httputil.ReverseProxy{
		// Rewrite is given a query without the parameters that Go cannot parse.
		Rewrite:   func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport: w.transport, FlushInterval: flushInterval, BufferPool: &buffers{}, ErrorLog: silent,
		ErrorHandler: func(out http.ResponseWriter, _ *http.Request, err error) { fail(out, err) },
	}
	server := &http.Server{
		Handler: w, ErrorLog: silent, BaseContext: func(net.Listener) context.Context { return s.ctx },
		ReadHeaderTimeout: s.requestTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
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
	switch {
	case request.Method == http.MethodConnect:
		w.tunnel(out, request)
	case request.URL.Scheme == "http":
		// Otherwise net/http guesses a type, and stops passing on a request once its response has begun.
		out.Header()["Content-Type"] = nil
		_ = http.NewResponseController(out).EnableFullDuplex()
		w.plain.ServeHTTP(out, request)
	default:
		http.Error(out, "cordonc: this proxy takes http:// URLs, and CONNECT for all else", http.StatusBadRequest)
	}
}

func (w *web) tunnel(out http.ResponseWriter, request *http.Request) {
	// net/http would take a client that has sent all it has to send for one that has left.
	outside, err := w.dialer.DialContext(w.ctx, "tcp", request.URL.Host)
	if err != nil {
		// What follows the request was meant for the tunnel.
		out.Header().Set("Connection", "close")
		fail(out, err)
		return
	}
	conn, buffer, err := http.NewResponseController(out).Hijack()
	if err != nil {
		_ = outside.Close()
		return
	}
	c := conn.(*client)
	c.unread = buffered(buffer.Reader)
	_, _ = io.WriteString(c, "HTTP/1.1 200 Connection established\r\n\r\n") // If this fails, so does the relay.
	// Returning frees the request and its buffers.
	go w.join(c, outside, c.delivered)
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
	status, text := http.StatusBadGateway, "cordonc: "+diag.Printable(err.Error())
	if _, ok := errors.AsType[malformed](err); ok {
		status = http.StatusBadRequest
	} else if refusal, ok := errors.AsType[*Refusal](err); ok {
		status = http.StatusForbidden
		if refusal.Remedy != "" {
			text += fmt.Sprintf("\nto allow it, add to the policy: %s", refusal.Remedy)
		}
		// Most clients drop the body of an answer to CONNECT.
		out.Header().Set("X-Cordonc-Refusal", strings.ReplaceAll(text, "\n", "; "))
	}
	http.Error(out, text, status)
}

// buffers are those through which bodies are copied.
type buffers struct{ pool sync.Pool }

type buffer [64 << 10]byte

func (b *buffers) Get() []byte {
	if reused, ok := b.pool.Get().(*buffer); ok {
		return reused[:]
	}
	return new(buffer)[:]
}

func (b *buffers) Put(used []byte) { b.pool.Put((*buffer)(used)) }
