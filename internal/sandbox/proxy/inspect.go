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
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/requestmatch"
	"github.com/cordonc/cordonc/internal/remedy"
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
	buffers   buffers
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
	// The system's pool reads what these name, which may lie in a grant.
	if env := d.Policy.Host.Env; env[trust.FileVariable] != "" || env[trust.DirVariable] != "" {
		roots()
	}
	secure := func(http2 bool) func() *http.Transport {
		return sync.OnceValue(func() *http.Transport {
			return &http.Transport{
				DialContext: d.dialBatchReader, TLSClientConfig: &tls.Config{RootCAs: roots()}, ForceAttemptHTTP2: http2,
				DisableCompression: true, MaxResponseHeaderBytes: 4 * maxHeaderBytes,
				MaxIdleConns: 64, MaxIdleConnsPerHost: 64, IdleConnTimeout: time.Minute, TLSHandshakeTimeout: dialTimeout,
			}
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

// judge returns the request to send in place of the client's. Its host and path are the ones that were judged.
func (in *Inspector) judge(request *http.Request) (*http.Request, *policy.ResolvedEndpoint, error) {
	r := in.dialer.Policy
	to, err := parseAuthority(authority(request.URL))
	if err != nil {
		return nil, nil, err
	}
	endpoint := r.Network.Endpoint(to)
	query := policy.Request{Method: request.Method, Host: to.Host, Port: to.Port, Path: escapedPath(request.URL)}
	if endpoint.TLS != (request.URL.Scheme == "https") {
		return nil, nil, in.refuse(to, wrongScheme(endpoint))
	}
	path, pathErr := requestmatch.ParsePath(query.Path)
	if pathErr == nil {
		query.Path = path.Escaped
	}
	for _, query.Method = range append([]string{request.Method}, overridingMethods(request)...) {
		if decision := r.Decide(query); decision.Verdict != policy.Allow {
			return nil, nil, in.dialer.refuse(Outcome{To: to, Request: query, Decision: decision, Hint: remedy.Request(r, query)})
		}
	}
	if pathErr != nil {
		return nil, nil, malformed{pathErr}
	}

	out := request.Clone(request.Context())
	out.Trailer = request.Trailer // which is filled in when the body has been read
	retarget(out, to.String())
	path.Apply(out.URL)
	out.URL.User = nil
	for name := range out.Header {
		if slices.Contains(reroutingHeaders, plainName(name)) {
			delete(out.Header, name)
		}
	}
	// After any other upgrade, such as to h2c, the connection could carry requests that are not judged.
	if out.Header.Del("Connection"); request.Method == http.MethodGet && isWebSocket(out.Header) {
		out.Header.Set("Connection", "Upgrade")
	} else {
		out.Header.Del("Upgrade")
	}
	return out, endpoint, nil
}

// escapedPath is the path as the client wrote it. EscapedPath would turn %2F into a slash if some other character needs encoding.
func escapedPath(target *url.URL) string {
	if target.RawPath != "" {
		return target.RawPath
	} else if target.Path == "" && target.Opaque == "" {
		return "/"
	}
	return target.EscapedPath()
}

func wrongScheme(endpoint *policy.ResolvedEndpoint) string {
	if endpoint.TLS {
		return fmt.Sprintf("the endpoint %s takes only HTTPS", endpoint.Host.Text)
	}
	return fmt.Sprintf("the endpoint %s has tls = false, and takes only plain HTTP", endpoint.Host.Text)
}

// refuse is for a refusal that no line of policy would lift.
func (in *Inspector) refuse(to policy.Connect, reason string) error {
	return in.dialer.refuse(Outcome{To: to, Decision: policy.Decision{Verdict: policy.Deny, Reason: reason}})
}

// Some servers let these headers, or parameters of the query, replace the method. Others let these replace the host or the path.
var (
	methodHeaders    = []string{"x-http-method-override", "x-http-method", "x-method-override"}
	methodParameters = []string{"_method", "$httpmethod", "x-http-method-override"}
	reroutingHeaders = []string{
		"forwarded", "x-forwarded-host", "x-forwarded-server", "x-host", "x-original-host", "x-http-host-override",
		"x-forwarded-prefix", "x-forwarded-uri", "x-original-uri", "x-original-url", "x-rewrite-url",
	}
)

// plainName spells a header's name as CGI and its heirs compare it.
func plainName(header string) string { return strings.ToLower(strings.ReplaceAll(header, "_", "-")) }

// overridingMethods returns the other methods that a server could take the request to have. The policy has to allow them too.
func overridingMethods(request *http.Request) (methods []string) {
	for name, values := range request.Header {
		if slices.Contains(methodHeaders, plainName(name)) {
			methods = append(methods, values...)
		}
	}
	for parameter := range strings.FieldsFuncSeq(request.URL.RawQuery, func(r rune) bool { return r == '&' || r == ';' }) {
		decoded, _ := url.QueryUnescape(parameter) // What is malformed names no method.
		if name, value, _ := strings.Cut(decoded, "="); slices.Contains(methodParameters, strings.ToLower(name)) {
			methods = append(methods, value)
		}
	}
	for i, method := range methods {
		methods[i] = strings.ToUpper(strings.TrimSpace(method))
	}
	return slices.DeleteFunc(methods, func(method string) bool { return method == "" })
}

func isWebSocket(header http.Header) bool {
	return len(header["Upgrade"]) == 1 && strings.EqualFold(header.Get("Upgrade"), "websocket")
}

// connect returns what stands in for a connection to an endpoint.
func (in *Inspector) connect(ctx context.Context, to policy.Connect) (net.Conn, error) {
	a, err := in.dialer.admit(ctx, to)
	if err != nil {
		return nil, err
	}
	closed, _ := net.Pipe()
	return &handover{Conn: closed, inspector: in, to: a.To}, closed.Close()
}

// handover is a connection that carries nothing. When it is joined to a client, the inspector serves that client.
type handover struct {
	net.Conn
	inspector *Inspector
	to        policy.Connect
}
