package proxy

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"sync"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/sandbox/mask"
	"github.com/cordonc/cordonc/internal/sandbox/trust"
	"github.com/cordonc/cordonc/policy"
)

// Inspector is the only way to a host that the policy makes an endpoint. It judges each request,
// adds the endpoint's credentials, and masks them in the response. It is safe for concurrent use.
type Inspector struct {
	// dialer is the only one that connects to endpoints.
	dialer  *Dialer
	secrets *mask.Secrets
	plain   *Transport
	// The server is offered HTTP/2 only for a client that speaks it, since it costs more.
	http1, http2 func() *http.Transport

	authority *trust.Authority
	server    *http.Server
	// streams has an element for each HTTP/2 request. Many share a client, but each can need a connection of its own.
	streams chan struct{}
}

// NewInspector returns the inspector for a dialer's policy, or nil if that has no endpoint.
// The authority vouches for the endpoints to clients. It can be nil if there is only a [Transport].
func NewInspector(d Dialer, authority *trust.Authority) *Inspector {
	if len(d.Policy.Policy.Endpoints) == 0 {
		return nil
	}
	d.Inspector, d.inspects = nil, true
	in := &Inspector{
		dialer: &d, secrets: secretsOf(d.Policy), plain: NewTransport(&d), authority: authority,
		streams: make(chan struct{}, cap(newBudget(descriptorLimit()).clients)/4+1),
	}
	in.server = in.newServer()
	// The files are read before the command could change them, and parsed only if they are needed.
	named := trust.Named(d.Policy.Host.Env)
	roots := sync.OnceValue(func() *x509.CertPool {
		pool, err := x509.SystemCertPool()
		if err != nil {
			pool = x509.NewCertPool()
		}
		named.AddTo(pool)
		return pool
	})
	// The system's pool reads the files that these variables name. The command may be able to write those, so it cannot wait.
	if env := d.Policy.Host.Env; env[trust.FileVariable] != "" || env[trust.DirVariable] != "" {
		roots()
	}
	secure := func(http2 bool) func() *http.Transport {
		return sync.OnceValue(func() *http.Transport {
			pool := newConnectionPool(maxIdlePerHost)
			pool.DialContext, pool.TLSClientConfig, pool.ForceAttemptHTTP2 = d.dialBatchReader, &tls.Config{RootCAs: roots()}, http2
			return pool
		})
	}
	in.http1, in.http2 = secure(false), secure(true)
	return in
}

// covers is false for a nil Inspector, in which case the dialer refuses endpoints.
func (in *Inspector) covers(to policy.Connect) bool {
	return in != nil && in.dialer.Policy.Network.Endpoint(to) != nil
}

// coversURL is covers for the host of a URL.
func (in *Inspector) coversURL(target *url.URL) bool {
	if in == nil {
		return false
	}
	to, err := parseAuthority(authority(target))
	return err == nil && in.covers(to)
}

// RoundTrip sends a request to an endpoint, if the policy allows it. It follows no redirect.
func (in *Inspector) RoundTrip(request *http.Request) (*http.Response, error) {
	out, endpoint, err := in.judge(request)
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	var transport http.RoundTripper = in.plain
	if endpoint.TLS {
		transport = lists.Either(request.ProtoMajor == 2, in.http2, in.http1)()
	}
	hasCredentials := addCredentials(out.Header, endpoint, in.dialer.Policy)
	var wanted *byteRange
	if hasCredentials {
		askForSearchableResponse(out.Header)
		wanted = widenRange(out, int64(in.secrets.Longest()))
		// This hook runs before the reverse proxy's, which passes the header on.
		out = out.WithContext(httptrace.WithClientTrace(out.Context(), &httptrace.ClientTrace{
			Got1xxResponse: func(_ int, header textproto.MIMEHeader) error {
				in.secrets.Header(http.Header(header))
				return nil
			},
		}))
	}
	response, err := transport.RoundTrip(out)
	if err != nil {
		return nil, in.secrets.Error(err)
	}
	response.Request = request
	if response.StatusCode == http.StatusSwitchingProtocols && (!isWebSocket(out.Header) || !isWebSocket(response.Header)) {
		err = errors.New("the server switched to a protocol that was not asked for")
	} else if hasCredentials {
		if err = maskResponse(response, in.secrets); err == nil {
			err = dropMargins(response, wanted)
		}
	}
	if err != nil {
		_ = response.Body.Close()
		return nil, in.secrets.Error(err)
	}
	return response, nil
}

func wrongScheme(endpoint *policy.ResolvedEndpoint) string {
	if endpoint.TLS {
		return fmt.Sprintf("the endpoint %s takes only HTTPS", endpoint.Host.Text)
	}
	return fmt.Sprintf("the endpoint %s has tls = false, and takes only plain HTTP", endpoint.Host.Text)
}

// refuse is for a refusal that no entry could lift.
func (in *Inspector) refuse(to policy.Connect, reason string) error {
	return in.dialer.refuse(Outcome{To: to, Decision: policy.Decision{Verdict: policy.Deny, Reason: reason}})
}

// connect returns what stands in for a connection to an endpoint.
func (in *Inspector) connect(ctx context.Context, to policy.Connect) (net.Conn, error) {
	a, err := in.dialer.admit(ctx, to)
	if err != nil {
		return nil, err
	}
	closed, _ := net.Pipe()
	return &endpointConn{Conn: closed, inspector: in, to: a.To}, closed.Close()
}

// endpointConn is what a [Dialer] returns for an endpoint. It carries no data: [Server.join] recognises it, and has the inspector serve the client.
type endpointConn struct {
	net.Conn
	inspector *Inspector
	to        policy.Connect
}
