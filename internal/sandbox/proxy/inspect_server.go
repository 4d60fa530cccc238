package proxy

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/internal/sandbox/trust"
	"github.com/cordonc/cordonc/policy"
)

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
		Handler: http.HandlerFunc(in.serveRequest), ErrorLog: discardLog, DisableGeneralOptionsHandler: true,
		ReadHeaderTimeout: requestTimeout, MaxHeaderBytes: maxHeaderBytes,
		BaseContext: func(listener net.Listener) context.Context {
			c := listener.(*inspected)
			return context.WithValue(c.ctx, inspectedKey{}, c)
		},
	}
}

// serve answers a client in the endpoint's place, and returns when it has closed the connection.
func (h *endpointConn) serve(ctx context.Context, client net.Conn) {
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
				// BoringSSL, as in Bun, refuses a certificate with an address if the CA has name constraints.
				return in.authority.Issue("localhost")
			}
			return in.authority.Issue(namesOf(host.Hosts)...)
		},
	})
	ctx, cancel := context.WithTimeout(c.ctx, requestTimeout)
	defer cancel()
	err := secured.HandshakeContext(ctx)
	// A client that rejects the certificate sends an alert, which is a "remote error". OpenSSL sends it unencrypted, which makes it a "local error".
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
	newReverseProxy(out, in, scheme, host).ServeHTTP(out, request)
}
