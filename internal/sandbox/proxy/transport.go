package proxy

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// maxHeaderBytes bounds the head of a request. That of a response can be four times as large.
	maxHeaderBytes = 64 << 10
	// maxIdlePerHost is how many unused connections to one host stay open.
	maxIdlePerHost = 64
)

// Transport makes HTTP requests through a [Dialer]. It judges every request, on
// a reused connection too. The error is a [*Refusal] if the policy is the cause.
type Transport struct {
	dialer           *Dialer
	direct, upstream *http.Transport
}

// These are the keys under which a request carries its route to the transports.
type (
	admittedKey struct{}
	upstreamKey struct{}
	// requestKey is for the request's own context. net/http does not cancel a dial when its request is cancelled.
	requestKey struct{}
)

// NewTransport returns a transport that leaves bodies as they are, compressed or not.
func NewTransport(d *Dialer) *Transport {
	t := &Transport{dialer: d, direct: newConnectionPool(4 * maxIdlePerHost), upstream: newConnectionPool(4 * maxIdlePerHost)}
	t.direct.DialContext = dialFunc(func(ctx context.Context, _ string) (net.Conn, error) {
		addresses, err := d.addresses(ctx, ctx.Value(admittedKey{}).(admitted))
		if err != nil {
			return nil, err
		}
		return d.dialFirst(ctx, addresses)
	})
	t.upstream.DialContext = dialFunc(func(ctx context.Context, address string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	})
	t.upstream.Proxy = func(r *http.Request) (*url.URL, error) { return r.Context().Value(upstreamKey{}).(*url.URL), nil }
	return t
}

func newConnectionPool(maxIdle int) *http.Transport {
	return &http.Transport{
		DisableCompression: true, MaxResponseHeaderBytes: 4 * maxHeaderBytes,
		MaxIdleConns: maxIdle, MaxIdleConnsPerHost: maxIdlePerHost, IdleConnTimeout: time.Minute, TLSHandshakeTimeout: dialTimeout,
	}
}

// dialFunc returns a DialContext whose dials end with their request, so that abandoned ones cannot pile up.
func dialFunc(dial func(ctx context.Context, address string) (net.Conn, error)) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, _, address string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, dialTimeout)
		defer cancel()
		defer context.AfterFunc(ctx.Value(requestKey{}).(context.Context), cancel)()
		conn, err := dial(ctx, address)
		if err != nil {
			return nil, err
		}
		return &resetAwareConn{Conn: conn}, nil
	}
}

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.dialer.Inspector.coversURL(request.URL) {
		return t.dialer.Inspector.RoundTrip(request)
	}
	response, err := t.send(request.WithContext(context.WithValue(request.Context(), requestKey{}, request.Context())))
	if err != nil && request.Body != nil {
		_ = request.Body.Close()
	}
	return response, err
}

func (t *Transport) send(request *http.Request) (*http.Response, error) {
	ctx, d := request.Context(), t.dialer
	to, err := parseAuthority(authority(request.URL))
	if err != nil {
		return nil, err
	}
	a, err := d.admit(ctx, to)
	if err != nil {
		return nil, err
	}
	upstream, err := d.upstreamFor(request.URL.Scheme, to)
	if err != nil {
		return nil, err
	} else if upstream != nil {
		return t.sendThrough(upstream, a, request)
	}
	// The pool is keyed by the host that was judged, and the server is told no other.
	request = request.WithContext(context.WithValue(ctx, admittedKey{}, a))
	retarget(request, to.String())
	response, err := t.direct.RoundTrip(request)
	if !isRefusal(err) {
		d.observe(a.Outcome)
	}
	return response, err
}

func (t *Transport) sendThrough(upstream *url.URL, a admitted, request *http.Request) (*http.Response, error) {
	request = request.WithContext(context.WithValue(request.Context(), upstreamKey{}, upstream))
	retarget(request, a.To.String())
	if a.pattern.Name == "" || !t.dialer.deniesAddresses() {
		if _, err := t.dialer.upstreamTarget(request.Context(), a); err != nil {
			return nil, err
		}
		return t.upstream.RoundTrip(request)
	}
	// To enforce a deny of addresses, the caller's proxy gets an address. Only through a tunnel can Host still have the name.
	once := t.direct.Clone()
	once.DisableKeepAlives = true
	once.DialContext = dialFunc(func(ctx context.Context, _ string) (net.Conn, error) {
		return t.dialer.connectThrough(ctx, upstream, a)
	})
	return once.RoundTrip(request)
}

// retarget sets the host in the URL and the Host header of a request, which has to be a shallow copy.
func retarget(request *http.Request, hostPort string) {
	target := *request.URL
	target.Host = hostPort
	request.URL, request.Host = &target, strings.TrimSuffix(hostPort, ":"+defaultPort(target.Scheme))
}

// CloseIdleConnections closes the connections that no request is using.
func (t *Transport) CloseIdleConnections() {
	t.direct.CloseIdleConnections()
	t.upstream.CloseIdleConnections()
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[*Refusal](err)
	return refused
}
