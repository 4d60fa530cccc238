package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"sync"
	"time"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/internal/sandbox/trust"
	"github.com/cordonc/cordonc/policy"
)

// localhostNames are one host to an endpoint, since a forwarded port does not tell which the client used.
var localhostNames = []string{"localhost", "127.0.0.1", "::1"}

// NewAuthority returns a CA that is limited to the policy's endpoints, or nil if none of them uses TLS.
func NewAuthority(r *policy.Resolved) (*trust.Authority, error) {
	var domains []string
	var ranges []netip.Prefix
	for _, endpoint := range r.Policy.Endpoints {
		pattern, err := hostmatch.Parse(endpoint.Host.Text)
		if err != nil || !endpoint.UsesTLS() {
			continue
		}
		pattern.Below = false
		for _, name := range namesOf(pattern.Hosts) {
			if address, err := netip.ParseAddr(name); err == nil {
				ranges = append(ranges, netip.PrefixFrom(address, address.BitLen()))
			} else {
				domains = append(domains, name)
			}
		}
	}
	if len(domains)+len(ranges) == 0 {
		return nil, nil
	}
	return trust.NewAuthority(domains, ranges)
}

func namesOf(host hostmatch.Hosts) []string {
	return lists.Either(host.IsLocalhost(), localhostNames, []string{host.String()})
}

// isSameHost reports whether a client's name for a server is the host that it connected to.
func isSameHost(name string, to policy.Connect) bool {
	named, err := hostmatch.ParseHost(name)
	connected, _ := to.Pattern()
	return err == nil && (named == connected.Hosts || named.IsLocalhost() && connected.IsLocalhost())
}

// inspected is a client's connection to an endpoint. It is also the listener that gives that one connection to net/http.
type inspected struct {
	net.Conn
	ctx context.Context
	to  policy.Connect
	// next is the connection, with TLS if it has that, until it is accepted.
	next   net.Conn
	closed chan struct{}
	once   sync.Once
}

func (c *inspected) Close() error {
	defer c.once.Do(func() { close(c.closed) })
	return c.Conn.Close()
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c *inspected) CloseWrite() error { return closeWrite(c.Conn) }

func (c *inspected) Accept() (conn net.Conn, err error) {
	if conn, c.next = c.next, nil; conn != nil {
		return conn, nil
	}
	<-c.closed
	return nil, net.ErrClosed
}

func (c *inspected) Addr() net.Addr { return c.LocalAddr() }

type inspectedKey struct{}

func (in *Inspector) newServer() *http.Server {
	return &http.Server{
		Handler: http.HandlerFunc(in.serveRequest), ErrorLog: silent, DisableGeneralOptionsHandler: true,
		ReadHeaderTimeout: requestTimeout, MaxHeaderBytes: maxHeaderBytes,
		BaseContext: func(listener net.Listener) context.Context {
			c := listener.(*inspected)
			return context.WithValue(c.ctx, inspectedKey{}, c)
		},
	}
}

// serve answers a client in the endpoint's place, and returns when it has closed the connection.
func (h *handover) serve(ctx context.Context, client net.Conn) {
	c := &inspected{Conn: client, ctx: ctx, to: h.to, closed: make(chan struct{})}
	defer c.Close()
	if c.next = c; h.inspector.dialer.Policy.Network.Endpoint(h.to).TLS {
		c.Conn = newBatchWriter(client)
		secured, err := h.inspector.handshake(c)
		if err != nil {
			return
		}
		c.next = secured
	}
	_ = h.inspector.server.Serve(c) // It ends only with the connection.
}

func (in *Inspector) handshake(c *inspected) (*tls.Conn, error) {
	offered := false
	secured := tls.Server(c, &tls.Config{
		NextProtos: []string{"h2", "http/1.1"}, SessionTicketsDisabled: true,
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			// A client that connects to an address sends no name.
			if hello.ServerName != "" && !isSameHost(hello.ServerName, c.to) {
				return nil, in.refuse(c.to, fmt.Sprintf("its TLS handshake is for another host, %.100q", hello.ServerName))
			}
			host, _ := c.to.Pattern()
			if offered = true; hello.ServerName != "" && host.IsLocalhost() {
				// BoringSSL, as in Bun, refuses a certificate with an address if the CA is limited.
				return in.authority.Issue("localhost")
			}
			return in.authority.Issue(namesOf(host.Hosts)...)
		},
	})
	ctx, cancel := context.WithTimeout(c.ctx, requestTimeout)
	defer cancel()
	err := secured.HandshakeContext(ctx)
	// crypto/tls reports an alert as one of these. That of OpenSSL is the second, because it comes unencrypted.
	if failure, ok := errors.AsType[*net.OpError](err); ok && offered && (failure.Op == "remote error" || failure.Op == "local error") {
		_ = in.refuse(c.to, "the client does not trust the run's certificate for this endpoint: have it use $"+trust.FileVariable)
	} else if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		_ = in.refuse(c.to, wrongScheme(in.dialer.Policy.Network.Endpoint(c.to)))
	}
	return secured, err
}

// serveRequest takes a request that came on a connection to an endpoint.
func (in *Inspector) serveRequest(out http.ResponseWriter, request *http.Request) {
	to := request.Context().Value(inspectedKey{}).(*inspected).to
	if named := (&url.URL{Host: request.Host}); named.Host != "" {
		if !isSameHost(named.Hostname(), to) || named.Port() != "" && named.Port() != fmt.Sprint(to.Port) {
			fail(out, in.refuse(to, fmt.Sprintf("its request is for another host, %.100q", request.Host)))
			return
		}
		to.Host = named.Hostname()
	}
	if request.ProtoMajor == 2 {
		select {
		case in.streams <- struct{}{}:
			defer func() { <-in.streams }()
		case <-request.Context().Done():
			return
		}
	}
	in.forward(out, request, lists.Either(request.TLS != nil, "https", "http"), to.String())
}

// forward relays one request and its response.
func (in *Inspector) forward(out http.ResponseWriter, request *http.Request, scheme, host string) {
	// This is for a response of known length. Any other is passed on as it comes.
	const flushInterval = 20 * time.Millisecond
	// Otherwise net/http guesses a type, and stops passing on a request once its response has begun.
	out.Header()["Content-Type"] = nil
	_ = http.NewResponseController(out).EnableFullDuplex()
	reverse := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.RawQuery, r.Out.Trailer = scheme, host, r.In.URL.RawQuery, r.In.Trailer
		},
		Transport: in, FlushInterval: flushInterval, BufferPool: &in.buffers, ErrorLog: silent,
		ErrorHandler: func(out http.ResponseWriter, _ *http.Request, err error) { fail(out, err) },
	}
	reverse.ServeHTTP(out, request)
}
