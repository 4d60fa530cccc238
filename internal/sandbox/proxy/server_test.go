package proxy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cordonc/cordonc/policy"
)

func TestTunnels(t *testing.T) {
	w := newWorld(t, listed())
	w.origin = serve(t, echo)
	address := w.proxy(NewServer())
	const ipv4, ipv6 = "\x05\x01\x00\x05\x01\x00\x01", "\x05\x01\x00\x05\x01\x00\x04"
	for request, want := range map[string]string{
		connect("example.org:443") + "early":       established + "early",
		socksTo("example.org") + "early":           socksAnswer(succeeded) + "early",
		ipv4 + "\x0a\x01\x00\x01\x00\x50" + "text": socksAnswer(succeeded) + "text",
		ipv6 + strings.Repeat("\x00", 17) + "\x50": socksAnswer(notAllowed),
		socksTo("paste.example.com"):               socksAnswer(notAllowed),
		socksTo("absent.example.com"):              socksAnswer(hostUnreachable),
		"\x05\x01\x00\x05\x03\x00\x01123456":       socksAnswer(commandNotSupported),
		"\x05\x01\x00\x05\x01\x00\x09":             socksAnswer(addressNotSupported),
		"\x05\x01\x02":                             "\x05\xff",
	} {
		if got := exchange(address, request); got != want {
			t.Errorf("%q: got %q, want %q", request, got, want)
		}
	}

	bulk := strings.Repeat("0123456789", 300_000)
	conn := send(address, connect("example.org:443"))
	defer conn.Close()
	go func() {
		_, _ = io.WriteString(conn, bulk)
		_ = conn.CloseWrite()
	}()
	if got := string(must(io.ReadAll(conn))); got != established+bulk {
		t.Errorf("%d bytes came back changed, as %d", len(bulk), len(got))
	}
}

func TestPlainHTTPIsPassedOnAsItIs(t *testing.T) {
	w := newWorld(t, listed())
	w.origin = serveHTTP(t, func(out http.ResponseWriter, r *http.Request) {
		out.Header()["Content-Type"] = nil
		fmt.Fprint(out, r.Host, r.RequestURI, r.Header, string(must(io.ReadAll(r.Body))))
	})
	address := w.proxy(NewServer())
	for range 2 {
		response, body := ask(address, "POST http://A.example.com./a%2Fb?x;y HTTP/1.1\r\nHost: paste.example.com\r\n"+
			"Proxy-Authorization: dummy\r\nContent-Length: 4\r\n\r\nbody")
		if want := "a.example.com/a%2Fb?x;ymap[Content-Length:[4]]body"; body != want || response.Header.Get("Content-Type") != "" {
			t.Errorf("got %q with %v, want %q", body, response.Header, want)
		}
	}
	w.expect("lookup a.example.com", "dial 192.0.2.2:80")
}

func TestHTTPErrors(t *testing.T) {
	w := newWorld(t, listed())
	address := w.proxy(NewServer())
	for request, want := range map[string]string{
		connect("example.org:22"):                `403 cordonc: refused a connection to example.org:22: allow_hosts does not have it` + "\n" + `to allow it, add to the policy: allow_hosts = ["example.org:22"]`,
		get("http://example.org/"):               "403 cordonc: refused a connection to example.org:80",
		get("http://a.example.com@example.net/"): "403 cordonc: refused a connection to example.net:80",
		get("http://local.example.com/"):         "403 cordonc: refused a connection to local.example.com:80: it resolves to 127.0.0.1",
		get("http://absent.example.com/"):        "502 cordonc: cannot find an address",
		get("http://0x7f.1/"):                    "400",
		get("https://example.org/"):              "400",
		get("/"):                                 "400",
		connect("example.org"):                   "400",
		connect("*.example.com:443"):             "400",
		"\x16\x03\x01 not HTTP\r\n\r\n":          "400",
		get("http://a.example.com/" + strings.Repeat("x", 2*maxHeaderBytes)): "431",
	} {
		if response, body := ask(address, request); !strings.HasPrefix(fmt.Sprint(response.StatusCode, " ", body), want) {
			t.Errorf("%.60q: got %s, %q, want %q", request, response.Status, body, want)
		}
	}
}

func TestSlowClientsAreDroppedAndTunnelsAreNot(t *testing.T) {
	w, s := newWorld(t, listed()), NewServer()
	w.origin, s.requestTimeout = serve(t, echo), 300*time.Millisecond
	address := w.proxy(s)
	tunnels := []*net.TCPConn{send(address, connect("example.org:443")), send(address, socksTo("example.org"))}
	for _, conn := range []net.Conn{send(address, ""), send(address, "\x05\x01\x00\x05"), send(address, "CONNECT example.org:443 HTTP/1.1\r\n")} {
		if _, err := io.ReadAll(conn); err != nil {
			t.Error(err)
		}
		_ = conn.Close()
	}
	for _, conn := range tunnels {
		fmt.Fprint(conn, "alive")
		check(conn.CloseWrite())
		if got, _ := io.ReadAll(conn); !bytes.HasSuffix(got, []byte("alive")) {
			t.Errorf("got %q", got)
		}
		_ = conn.Close()
	}
}

func TestClientsPastTheLimitWait(t *testing.T) {
	w, s := newWorld(t, listed()), NewServer()
	w.origin, s.maxClients = serve(t, echo), 1
	address := w.proxy(s)
	first, second := send(address, connect("example.org:443")), send(address, connect("example.org:443"))
	defer second.Close()
	answer := make([]byte, len(established))
	must(io.ReadFull(first, answer))
	check(second.SetDeadline(time.Now().Add(100 * time.Millisecond)))
	if _, err := second.Read(answer); !os.IsTimeout(err) {
		t.Errorf("a client past the limit got %q, %v", answer, err)
	}
	check(first.Close())
	check(second.SetDeadline(time.Now().Add(20 * time.Second)))
	must(io.ReadFull(second, answer))
}

func TestAThousandConnectionsAreSmallAndLeaveNothing(t *testing.T) {
	const connections, limit = 1000, 100 << 20
	w, s := newWorld(t, listed()), NewServer()
	w.origin = serve(t, echo)
	held := func() [2]int { return [2]int{runtime.NumGoroutine(), len(must(os.ReadDir("/dev/fd")))} }
	before := held()
	address := w.proxy(s)

	var clients []net.Conn
	for range connections {
		conn := send(address, connect("example.org:443")+"x")
		must(io.ReadFull(conn, make([]byte, len(established)+1)))
		clients = append(clients, conn)
	}
	var memory runtime.MemStats
	if runtime.ReadMemStats(&memory); memory.HeapInuse+memory.StackInuse > limit {
		t.Errorf("the proxy, its clients and its origin use %d bytes", memory.HeapInuse+memory.StackInuse)
	}

	// Half of the clients leave, and the rest are cut off.
	for i, conn := range clients {
		if i == connections/2 {
			s.Close()
		}
		if i >= connections/2 {
			if _, err := io.ReadAll(conn); !errors.Is(err, syscall.ECONNRESET) {
				t.Fatalf("a client that was cut off got %v", err)
			}
		}
		check(conn.Close())
	}
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if after := held(); after[0] <= before[0] && after[1] <= before[1] {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("goroutines and descriptors went from %v to %v", before, after)
		}
	}
}

// FuzzRequest sends anything to a real server, which must answer, and go nowhere but where it may.
func FuzzRequest(f *testing.F) {
	for _, seed := range []string{
		connect("example.org:443"), connect("[::1]:443"), socksTo("example.org"), socksTo("a.example.com"), get("http://example.org:443/"),
		"POST http://example.org:443/ HTTP/1.1\r\nHost: x\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n" + get("http://example.net/"),
	} {
		f.Add(seed)
	}
	w := newWorld(f, policy.New().WithAllowHosts("example.org:443"))
	strayed := make(chan string, 1)
	only := func(got, want string) {
		if got != want && len(strayed) == 0 {
			strayed <- got
		}
	}
	w.Lookup = func(_ context.Context, name string) ([]netip.Addr, error) {
		only(name, "example.org")
		return []netip.Addr{netip.MustParseAddr("192.0.2.1")}, nil
	}
	w.Dial = func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
		only(address.String(), "192.0.2.1:443")
		near, far := net.Pipe()
		return near, far.Close()
	}
	address := w.proxy(NewServer())
	f.Fuzz(func(t *testing.T, request string) {
		conn := send(address, request)
		defer conn.Close()
		_, _ = conn.SetLinger(0), conn.CloseWrite()
		if _, err := io.ReadAll(conn); os.IsTimeout(err) {
			t.Error("the proxy neither answered nor closed")
		}
		if len(strayed) > 0 {
			t.Errorf("the proxy went to %q", <-strayed)
		}
	})
}

func TestPlainHTTPPassesOnARequestsTrailer(t *testing.T) {
	w := newWorld(t, policy.New().WithAllowHosts("example.org"))
	w.origin = serveHTTP(t, func(out http.ResponseWriter, request *http.Request) {
		_, _ = io.WriteString(out, string(must(io.ReadAll(request.Body)))+" "+request.Trailer.Get("Checksum"))
	})
	const request = "PUT http://example.org/ HTTP/1.1\r\nHost: example.org\r\nTransfer-Encoding: chunked\r\nTrailer: Checksum\r\n\r\n" +
		"4\r\nbody\r\n0\r\nChecksum: 1234\r\n\r\n"
	if _, got := ask(w.proxy(NewServer()), request); got != "body 1234" {
		t.Errorf("the server got %q", got)
	}
}
