package proxy

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/http/httputil"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/internal/sandbox/trust"
	"github.com/cordonc/cordonc/policy"
)

const dummyToken = "dummy-token-0123456789"

var api = policy.NewEndpoint("example.org:443").WithCredential("TOKEN", "", "")

// inspection is a world whose origin speaks TLS, with a proxy that has an inspector.
type inspection struct {
	*world
	address string
	// roots has the run's CA.
	roots *x509.CertPool
}

func newInspection(t *testing.T, p policy.Policy, handle http.HandlerFunc) *inspection {
	company := must(trust.NewAuthority([]string{"example.org", "example.com"}, nil))
	origin := httptest.NewUnstartedServer(handle)
	origin.EnableHTTP2, origin.Config.ErrorLog = true, discardLog
	origin.TLS = &tls.Config{Certificates: []tls.Certificate{*must(company.Issue("example.org", "a.example.com"))}, NextProtos: []string{"h2", "http/1.1"}}
	origin.StartTLS()
	t.Cleanup(origin.Close)
	file := filepath.Join(t.TempDir(), "company.pem")
	check(os.WriteFile(file, company.Bundle().PEM(), 0o600))

	w := &inspection{world: newWorld(t, p), roots: x509.NewCertPool()}
	w.origin, w.Policy.Host.Env["TOKEN"], w.Policy.Host.Env["NODE_EXTRA_CA_CERTS"] = origin.Listener.Addr().String(), dummyToken+"\r\n", file
	authority := must(NewAuthority(w.Policy))
	if authority != nil {
		authority.Bundle().AddTo(w.roots)
	}
	company.Bundle().AddTo(w.roots)
	w.Inspector = NewInspector(w.Dialer, authority)
	w.address = w.proxy(NewServer())
	return w
}

func (w *inspection) client(scheme string, http2 bool) *http.Client {
	transport := &http.Transport{
		Proxy: http.ProxyURL(&url.URL{Scheme: scheme, Host: w.address}), TLSClientConfig: &tls.Config{RootCAs: w.roots}, ForceAttemptHTTP2: http2,
	}
	w.t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

// eachProtocol runs a test with a client of each version of HTTP.
func (w *inspection) eachProtocol(t *testing.T, test func(t *testing.T, client *http.Client)) {
	t.Run("HTTP1", func(t *testing.T) { test(t, w.client("http", false)) })
	t.Run("HTTP2", func(t *testing.T) { test(t, w.client("socks5", true)) })
}

// open returns a TLS connection through the proxy, before its handshake.
func (w *inspection) open(authority, serverName string) *tls.Conn {
	conn := send(w.address, connect(authority))
	w.t.Cleanup(func() { _ = conn.Close() })
	must(io.ReadFull(conn, make([]byte, len(established))))
	return tls.Client(conn, &tls.Config{RootCAs: w.roots, ServerName: serverName})
}

// raw sends the head of a request to example.org, and returns the status and the body.
func (w *inspection) raw(head string) string {
	conn := w.open("example.org:443", "example.org")
	must(io.WriteString(conn, strings.ReplaceAll(head, "\n", "\r\n")+"\r\n\r\n"))
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	check(err)
	defer response.Body.Close()
	return fmt.Sprint(response.StatusCode, " ", string(must(io.ReadAll(response.Body))))
}

// fetch returns all of a response as text, or the error.
func fetch(client *http.Client, request *http.Request) string {
	response, err := client.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.Proto, " ", response.Status, response.Header, string(body), response.Trailer, err)
}

func getURL(url string) *http.Request { return must(http.NewRequest(http.MethodGet, url, nil)) }

// describe answers with what the origin got.
func describe(out http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(out, "%s %s%s token=%t", r.Method, r.Host, r.RequestURI, r.Header.Get("Authorization") == "Bearer "+dummyToken && len(r.Header["Authorization"]) == 1)
	for _, name := range []string{"Upgrade", "X-Original-Url", "X_forwarded_host"} {
		fmt.Fprint(out, r.Header.Get(name))
	}
}

func TestOnlyTheJudgedRequestIsSent(t *testing.T) {
	w := newInspection(t, policy.New().WithEndpoints(api.WithAllow("GET /repos/**", "POST /graphql", "* /any").WithDeny("* /repos/*/keys/**")), describe)
	const host = " HTTP/1.1\nHost: example.org"
	for head, want := range map[string]string{
		"GET /repos/a?x=%zz;y" + host:                                       "200 GET example.org/repos/a?x=%zz;y token=true",
		"GET /repos/a" + host + "\nAuthorization: a\nAuthorization: b":      "200 GET example.org/repos/a token=true",
		"GET /repos/a" + host + "\nConnection: Authorization":               "200 GET example.org/repos/a token=true",
		"GET /repos/a HTTP/1.0":                                             "200 GET example.org/repos/a token=true",
		"GET /repos/a HTTP/1.1\nHost: EXAMPLE.org.:443":                     "200 GET example.org/repos/a token=true",
		"GET /x/..//repos/%61/@b%2fc|" + host:                               "200 GET example.org/repos/a/@b%2Fc%7C token=true",
		"GET /repos/a" + host + "\nConnection: Upgrade\nUpgrade: h2c":       "200 GET example.org/repos/a token=true",
		"GET /repos/a" + host + "\nX-Original-URL: /b\nX_Forwarded_Host: c": "200 GET example.org/repos/a token=true",
		"POST /any" + host + "\nX-HTTP-Method-Override: GET":                "200 POST example.org/any token=true",

		"PUT /repos/a" + host:                                    "403 …no rule in the allow of the endpoint example.org:443 matches it\nhint: add \"PUT /repos/a\" to the allow",
		"GET /repos/a/keys/1" + host:                             `403 …refused the request GET example.org:443/repos/a/keys/1: the endpoint's deny has "* /repos/*/keys/**"`,
		"GET /repos/../admin" + host:                             "403 …GET example.org:443/admin:",
		"GET /repos/..%2fadmin" + host:                           "403 …cannot check the path",
		"POST /graphql" + host + "\nX-HTTP-Method-Override: put": "403 …PUT example.org:443/graphql",
		"POST /graphql" + host + "\nX_Method_Override: PUT":      "403 …PUT example.org:443/graphql",
		"POST /graphql?a=b&%5Fmethod=delete" + host:              "403 …DELETE example.org:443/graphql",
		"TRACE /any" + host:                                      "403 …no endpoint takes TRACE",
		"CONNECT example.org:443" + host:                         "403 …no endpoint takes CONNECT",
		"OPTIONS *" + host:                                       "403 …cannot check the path",
		"GET /repos/a HTTP/1.1\nHost: a.example.com":             "403 …another host",
		"GET /repos/a HTTP/1.1\nHost: example.org:444":           "403 …another host",
		"GET https://a.example.com/repos/a" + host:               "403 …another host",
	} {
		got := w.raw(head)
		if status, part, partial := strings.Cut(want, "…"); !partial && got != want || !strings.HasPrefix(got, status) || !strings.Contains(got, part) {
			t.Errorf("%q:\n got %q\nwant %q", head, got, want)
		}
	}
}

func TestNoRouteMissesTheInspector(t *testing.T) {
	plain := policy.NewEndpoint("a.example.com:80").WithTLS(false).WithDeny("* /admin")
	w := newInspection(t, policy.New().WithAllowHosts("example.org", "a.example.com").WithEndpoints(api, plain), describe)
	if got := fetch(w.client("http", false), getURL("http://example.org:443/")); !strings.Contains(got, "403") || !strings.Contains(got, "takes only HTTPS") {
		t.Error(got)
	}
	if err := w.open("example.org:443", "a.example.com").Handshake(); err == nil {
		t.Error("a handshake for another host succeeded")
	}
	w.expect()

	w.origin = serveHTTP(t, describe)
	forwarded, server := listen(t), NewServer()
	server.ForwardOut(forwarded, &w.Dialer, policy.Connect{Host: "a.example.com", Port: 80})
	defer server.Close()
	toPort := &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", forwarded.Addr().String())
	}}
	for route, client := range map[string]*http.Client{
		"plain": w.client("http", false), "socks": w.client("socks5", false), "port": {Transport: toPort}, "transport": {Transport: NewTransport(&w.Dialer)},
	} {
		if got := fetch(client, getURL("http://a.example.com/open")); !strings.Contains(got, "GET a.example.com/open token=false") {
			t.Error(route, got)
		}
		if got := fetch(client, getURL("http://a.example.com/admin")); !strings.Contains(got, `deny has "* /admin"`) {
			t.Error(route, got)
		}
	}
	without := w.Dialer
	without.Inspector = nil
	if _, err := without.Connect(t.Context(), policy.Connect{Host: "example.org", Port: 443}); !isRefusal(err) {
		t.Errorf("without an inspector: %v", err)
	}
}

func TestTheCredentialGoesOnlyToItsVerifiedHost(t *testing.T) {
	p := policy.New().WithEndpoints(api, policy.NewEndpoint("a.example.com:443"), policy.NewEndpoint("*.example.com:443").WithDeny("PUT /**"),
		policy.NewEndpoint("two.example.com:443").WithCredential("TOKEN", "", ""))
	w := newInspection(t, p, func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(out, r, "https://a.example.com/there", http.StatusFound)
		} else {
			describe(out, r)
		}
	})
	client := w.client("http", true)
	for url, want := range map[string]string{
		"https://example.org/here":  "GET example.org/here token=true",
		"https://example.org/away":  "GET a.example.com/there token=false",
		"https://two.example.com/":  "failed to verify certificate",
		"https://home.example.com/": "not a public address",
	} {
		if got := fetch(client, getURL(url)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", url, got, want)
		}
	}
}

func TestAnEndpointIsReachedThroughTheCallersProxy(t *testing.T) {
	w := newInspection(t, policy.New().WithEndpoints(api), describe)
	company := newWorld(t, policy.New().WithAllowHosts("example.org"))
	company.origin, w.origin = w.origin, ""
	w.Policy.Host.Env["https_proxy"] = "http://" + company.proxy(NewServer())
	if got := w.raw("GET / HTTP/1.0"); got != "200 GET example.org/ token=true" {
		t.Error(got)
	}
	company.expect("lookup example.org", "dial 192.0.2.1:443")
}

func TestTheAuthorityVouchesOnlyForEndpoints(t *testing.T) {
	w := newWorld(t, policy.New().WithEndpoints(api, policy.NewEndpoint("*.example.com:443")))
	authority, roots := must(NewAuthority(w.Policy)), x509.NewCertPool()
	authority.Bundle().AddTo(roots)
	for host, valid := range map[string]bool{"example.org": true, "a.b.example.com": true, "example.net": false, "192.0.2.1": false, "2001:db8::1": false} {
		leaf := must(x509.ParseCertificate(must(authority.Issue(host)).Certificate[0]))
		if _, err := leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host}); (err == nil) != valid {
			t.Errorf("%s: %v", host, err)
		}
	}
}

func TestAnEchoedCredentialIsMasked(t *testing.T) {
	basic := base64.StdEncoding.EncodeToString([]byte("ada:" + dummyToken))
	w := newInspection(t, policy.New().WithEndpoints(api.WithCredential("TOKEN", "X-Login", "Basic ada:%s")), func(out http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Login") != "Basic "+basic {
			t.Error("the login is", r.Header.Get("X-Login"))
		}
		echo := must(httputil.DumpRequest(r, false))
		out.Header().Set("Echo", r.Header.Get("Authorization"))
		switch r.URL.Path {
		case "/early":
			out.WriteHeader(http.StatusEarlyHints)
		case "/bytewise":
			out.Header().Set("Trailer", "Late")
			for i := range echo {
				_, _ = out.Write(echo[i : i+1])
				out.(http.Flusher).Flush()
			}
			out.Header().Set("Late", dummyToken)
			return
		case "/gzip", "/br":
			out.Header().Set("Content-Encoding", r.URL.Path[1:])
			zipped := gzip.NewWriter(out)
			defer zipped.Close()
			_, _ = zipped.Write(echo)
			return
		}
		_, _ = out.Write(echo)
	})
	stars := strings.Repeat("*", len(dummyToken))
	w.eachProtocol(t, func(t *testing.T, client *http.Client) {
		for path, want := range map[string]string{
			"/": "Authorization: Bearer " + stars, "/early": "103 [Bearer " + stars, "/bytewise": "Late:[" + stars, "/gzip": "X-Login: Basic ***", "/br": "502 Bad",
		} {
			var early string
			ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got1xxResponse: func(status int, header textproto.MIMEHeader) error {
				early = fmt.Sprint(status, " ", header["Echo"])
				return nil
			}})
			got := fetch(client, getURL("https://example.org"+path).WithContext(ctx))
			if got += early; !strings.Contains(got, want) || strings.Contains(got, dummyToken[:12]) || strings.Contains(got, basic[:12]) {
				t.Errorf("%s: %s", path, got)
			}
		}
	})
}

func TestARangeDoesNotCutACredentialInTwo(t *testing.T) {
	padding := strings.Repeat("0123456789", 5)
	serve := func(out http.ResponseWriter, r *http.Request, token string) {
		http.ServeContent(out, r, "echo.txt", time.Time{}, strings.NewReader(padding+token+padding))
	}
	w := newInspection(t, policy.New().WithEndpoints(api), func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/rows" {
			out.Header().Set("Content-Range", r.Header.Get("Range")+"/100")
			out.WriteHeader(http.StatusPartialContent)
			return
		}
		serve(out, r, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	})
	masked := strings.Repeat("*", len(dummyToken))
	ranged := func(method, path, value string) *http.Request {
		request := must(http.NewRequest(method, "https://example.org"+path, nil))
		request.Header.Set("Range", value)
		return request
	}
	summary := func(response *http.Response, err error) string {
		check(err)
		defer response.Body.Close()
		body := string(must(io.ReadAll(response.Body)))
		if response.StatusCode == http.StatusRequestedRangeNotSatisfiable {
			body = ""
		}
		return fmt.Sprint(response.StatusCode, " ", response.Header.Get("Content-Range"), " ", body)
	}
	w.eachProtocol(t, func(t *testing.T, client *http.Client) {
		// Each answer is what a server would give that had only the masked text.
		for at := 1; at < 170; at += 3 {
			for _, form := range []string{"bytes=%[1]d-%[1]d", "bytes=0-%d", "bytes=%d-", "bytes=-%d", "bytes=%d-999"} {
				request, direct := ranged(http.MethodGet, "/", fmt.Sprintf(form, at)), httptest.NewRecorder()
				serve(direct, request, masked)
				if got, want := summary(client.Do(request)), summary(direct.Result(), nil); got != want { //nolint:bodyclose // summary does.
					t.Errorf("%s: got %q, want %q", request.Header.Get("Range"), got, want)
				}
			}
		}
		for request, want := range map[*http.Request]string{
			ranged(http.MethodGet, "/", "bytes=0-55,56-99"): "200  " + padding + masked + padding,
			ranged(http.MethodGet, "/", "bytes= 0-55"):      "200  " + padding + masked + padding,
			ranged(http.MethodPost, "/", "bytes=0-55"):      "502  cordonc: the response cannot be searched",
			ranged(http.MethodPost, "/", "bytes=0-55,56-"):  "502  cordonc: the response cannot be searched",
			ranged(http.MethodGet, "/rows", "0-19"):         "206 0-19/100",
		} {
			if got := summary(client.Do(request)); !strings.HasPrefix(got, want) { //nolint:bodyclose // summary does.
				t.Errorf("%s %s: got %q, want %q", request.Method, request.Header.Get("Range"), got, want)
			}
		}
	})
}

func TestAProxyTakesTheResolversAddressForItsName(t *testing.T) {
	w := newInspection(t, policy.New().WithEndpoints(api.WithAllow("GET /a")), describe)
	w.Resolver = &Resolver{Dialer: &w.Dialer}
	address := w.Resolver.standIn(must(hostmatch.ParseHost("example.org")))
	w.address = w.proxy(NewServer())
	for path, want := range map[string]int{"/a": http.StatusOK, "/b": http.StatusForbidden} {
		conn := w.open(address.String()+":443", "example.org")
		check(getURL("https://example.org" + path).Write(conn))
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		check(err)
		if _ = response.Body.Close(); response.StatusCode != want {
			t.Errorf("%s: got %s, want %d", path, response.Status, want)
		}
	}
}

func TestAnErrorDoesNotQuoteTheCredential(t *testing.T) {
	w := newInspection(t, policy.New().WithEndpoints(policy.NewEndpoint("localhost:80").WithTLS(false).WithCredential("TOKEN", "", "%s")), nil)
	w.origin = serve(t, func(conn net.Conn) {
		fmt.Fprintf(conn, "%s\r\n\r\n", must(http.ReadRequest(bufio.NewReader(conn))).Header.Get("Authorization"))
	})
	if response, body := ask(w.address, get("http://localhost/")); response.StatusCode != http.StatusBadGateway || !strings.Contains(body, `response "****`) {
		t.Error(response.Status, body)
	}
}

func TestStreamsFlowBothWays(t *testing.T) {
	w := newInspection(t, policy.New().WithEndpoints(api), func(out http.ResponseWriter, r *http.Request) {
		out.Header().Set("Trailer", "Sum")
		check(http.NewResponseController(out).EnableFullDuplex())
		lines, sum := bufio.NewReader(r.Body), sha256.New()
		fmt.Fprintf(out, "data: %s %s\n", r.Proto, must(lines.ReadString('\n')))
		out.(http.Flusher).Flush()
		must(io.Copy(sum, lines))
		out.Header().Set("Sum", fmt.Sprintf("%x %s", sum.Sum(nil), r.Trailer.Get("Sent")))
	})
	w.eachProtocol(t, func(t *testing.T, client *http.Client) {
		body, upload := io.Pipe()
		request := must(http.NewRequest(http.MethodPost, "https://example.org/", body))
		request.Trailer = http.Header{"Sent": {"all"}}
		go fmt.Fprintln(upload, "first")
		response, err := client.Do(request)
		check(err)
		defer response.Body.Close()
		if event := must(bufio.NewReader(response.Body).ReadString('\n')); event != "data: "+response.Proto+" first\n" || !strings.HasSuffix(t.Name(), fmt.Sprint(response.ProtoMajor)) {
			t.Errorf("got %q over %s", event, response.Proto)
		}
		large := bytes.Repeat([]byte("large"), 4<<20)
		must(upload.Write(large))
		check(upload.Close())
		must(io.Copy(io.Discard, response.Body))
		if got, want := response.Trailer.Get("Sum"), fmt.Sprintf("%x all", sha256.Sum256(large)); got != want {
			t.Errorf("the trailer is %q, want %q", got, want)
		}
	})
}

func TestWebSocketsFlowAndAreMasked(t *testing.T) {
	w := newInspection(t, policy.New().WithEndpoints(api.WithAllow("GET /socket")), websocket.Handler(func(socket *websocket.Conn) {
		header := socket.Request().Header
		for message := ""; websocket.Message.Receive(socket, &message) == nil; {
			_ = websocket.Message.Send(socket, message+header.Get("Sec-WebSocket-Extensions")+header.Get("Authorization"))
		}
	}).ServeHTTP)
	config := must(websocket.NewConfig("wss://example.org/socket", "https://example.org"))
	config.Header.Set("Sec-WebSocket-Extensions", "permessage-deflate")
	socket := must(websocket.NewClient(config, w.open("example.org:443", "example.org")))
	for _, sent := range []string{"hello", strings.Repeat("long", 100_000), "again"} {
		var got string
		check(websocket.Message.Send(socket, sent))
		if check(websocket.Message.Receive(socket, &got)); got != sent+"Bearer "+strings.Repeat("*", len(dummyToken)) {
			t.Errorf("got %.100q", got)
		}
	}
}

func TestAResponseThatEndsItsConnectionArrivesWhole(t *testing.T) {
	large := strings.Repeat("large ", 2<<20)
	w := newInspection(t, policy.New().WithEndpoints(api), func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, large) })
	if got := w.raw("GET / HTTP/1.0"); got != "200 "+large {
		t.Errorf("got %d of %d bytes", len(got), len(large))
	}
}
