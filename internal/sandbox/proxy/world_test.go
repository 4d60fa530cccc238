package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// world is a dialer whose resolver is a table, and whose every connection leads
// to one server on the loopback. No name is really looked up, and no address really dialled.
type world struct {
	Dialer
	t testing.TB
	// origin is where connections lead.
	origin string

	mu  sync.Mutex
	log []string
}

var zone = map[string]string{
	"example.org": "192.0.2.1", "a.example.com": "192.0.2.2", "two.example.com": "2001:db8::1 192.0.2.3",
	"local.example.com": "127.0.0.1", "link.example.com": "::ffff:169.254.169.254", "mixed.example.com": "10.0.0.1 192.0.2.4",
	"home.example.com":   "192.168.0.1",
	"office.example.com": "10.1.0.1", "banned.example.com": "198.51.100.1", "xn--bcher-kva.example.com": "192.0.2.5",
}

func newWorld(t testing.TB, p policy.Policy) *world {
	machine := host.Reference(host.Linux, host.AMD64)
	machine.Env = map[string]string{}
	resolved, problems := policy.Resolve(p, machine, policy.ResolveOptions{Search: policy.SearchNothing})
	check(problems.Err())
	w := &world{t: t}
	w.Policy = resolved
	w.Lookup = func(_ context.Context, name string) (found []netip.Addr, _ error) {
		w.note("lookup ", name)
		for text := range strings.FieldsSeq(zone[name]) {
			found = append(found, netip.MustParseAddr(text))
		}
		return found, nil
	}
	w.Dial = func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
		w.note("dial ", address)
		if w.origin == "" {
			return nil, errors.New("no origin")
		}
		return net.Dial("tcp", w.origin)
	}
	return w
}

func (w *world) note(parts ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.log = append(w.log, fmt.Sprint(parts...))
}

// expect checks what has been noted since it was last called.
func (w *world) expect(want ...string) {
	w.t.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.log, want) {
		w.t.Errorf("got %q, want %q", w.log, want)
	}
	w.log = nil
}

func listen(t testing.TB) *net.TCPListener {
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// serve starts a server on the loopback, and returns its address.
func serve(t testing.TB, handle func(net.Conn)) string {
	listener := listen(t)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

func echo(conn net.Conn) {
	_, _ = io.CopyBuffer(struct{ io.Writer }{conn}, struct{ io.Reader }{conn}, make([]byte, 1024))
}

func serveHTTP(t testing.TB, handle http.HandlerFunc) string {
	listener, server := listen(t), &http.Server{Handler: handle}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return listener.Addr().String()
}

// proxy starts the server as the world's proxy, and returns its address.
func (w *world) proxy(s *Server) string {
	listener := listen(w.t)
	s.Proxy(listener, &w.Dialer)
	w.t.Cleanup(s.Close)
	return listener.Addr().String()
}

func send(address, text string) *net.TCPConn {
	conn := must(net.Dial("tcp", address)).(*net.TCPConn)
	check(conn.SetDeadline(time.Now().Add(20 * time.Second)))
	_, _ = io.WriteString(conn, text) // A server may close on what is too long.
	return conn
}

// exchange sends all that it has at once, and returns the whole answer.
func exchange(address, text string) string {
	conn := send(address, text)
	defer conn.Close()
	_ = conn.CloseWrite()
	answer, _ := io.ReadAll(conn)
	return string(answer)
}

// ask sends a request on a connection that stays open, and returns the response with its body.
func ask(address, request string) (http.Response, string) {
	conn := send(address, request)
	defer conn.Close()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	check(err)
	defer response.Body.Close()
	return *response, string(must(io.ReadAll(response.Body)))
}

const established = "HTTP/1.1 200 Connection established\r\n\r\n"

func connect(authority string) string { return "CONNECT " + authority + " HTTP/1.1\r\nHost: x\r\n\r\n" }

func get(url string) string { return "GET " + url + " HTTP/1.1\r\nHost: other.example\r\n\r\n" }

// socksTo asks for port 443 of a name.
func socksTo(name string) string {
	return "\x05\x01\x00\x05\x01\x00\x03" + string([]byte{byte(len(name))}) + name + "\x01\xbb"
}

func socksAnswer(reply socksReply) string {
	return "\x05\x00\x05" + string(rune(reply)) + "\x00\x01\x00\x00\x00\x00\x00\x00"
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
