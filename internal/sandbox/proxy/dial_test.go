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
	"strings"
	"testing"

	"github.com/cordonc/cordonc/policy"
)

func listed() policy.Policy {
	return policy.New().WithAllowHosts("example.org:443", "*.example.com", "10.1.0.0/16").WithDenyHosts("paste.example.com", "198.51.100.0/24")
}

// try connects, and returns "ok", the line that a refusal suggests, or another error.
func (w *world) try(host string) string {
	conn, err := w.Connect(w.t.Context(), policy.Connect{Host: host, Port: 443})
	if refusal, refused := errors.AsType[*Refusal](err); refused {
		return "refused " + refusal.Remedy.String()
	} else if err != nil {
		return err.Error()
	}
	_ = conn.Close()
	return "ok"
}

func TestOnlyWhatWasJudgedIsLookedUpAndDialled(t *testing.T) {
	w := newWorld(t, listed())
	w.origin = serve(t, echo)
	for host, want := range map[string][]string{
		"EXAMPLE.org.":        {"lookup example.org", "dial 192.0.2.1:443", "ok"},
		"Bücher.example.com":  {"lookup xn--bcher-kva.example.com", "dial 192.0.2.5:443", "ok"},
		"mixed.example.com":   {"lookup mixed.example.com", "dial 192.0.2.4:443", "ok"},
		"office.example.com":  {"lookup office.example.com", "dial 10.1.0.1:443", "ok"},
		"::ffff:10.1.0.9":     {"dial 10.1.0.9:443", "ok"},
		"absent.example.com":  {"lookup absent.example.com", "cannot find an address for absent.example.com"},
		"local.example.com":   {"lookup local.example.com", "refused loopback_ports = [443]"},
		"link.example.com":    {"lookup link.example.com", "refused "},
		"home.example.com":    {"lookup home.example.com", `refused private_hosts = ["home.example.com:443"]`},
		"banned.example.com":  {"lookup banned.example.com", "refused "},
		"secret.example.net":  {`refused allow_hosts = ["secret.example.net:443"]`},
		"192.0.2.1":           {`refused allow_hosts = ["192.0.2.1:443"]`},
		"ｐaste.example.com":   {"refused "},
		"x\x00.a.example.com": {"refused "},
		"10.1.1":              {"refused "},
	} {
		w.note(w.try(host))
		w.expect(want...)
	}
}

func TestASilentAddressDoesNotHoldUpTheNext(t *testing.T) {
	w := newWorld(t, listed())
	w.origin = serve(t, echo)
	dial := w.Dial
	w.Dial = func(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
		if address.Addr().Is6() {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		return dial(ctx, address)
	}
	w.note(w.try("two.example.com"))
	w.expect("lookup two.example.com", "dial 192.0.2.3:443", "ok")
}

func TestAskAndObserve(t *testing.T) {
	w := newWorld(t, policy.New().WithDenyHosts("paste.example.com"))
	w.origin = serve(t, echo)
	w.Ask = func(_ context.Context, to policy.Connect) bool {
		w.note("ask ", to)
		return to.Host != "a.example.com"
	}
	w.Observe = func(o Outcome) { w.note(o.Verdict.String()+" ", o.To) }
	for host, want := range map[string][]string{
		"Example.org":       {"ask example.org:443", "lookup example.org", "allow example.org:443", "dial 192.0.2.1:443"},
		"localhost":         {"ask localhost:443", "allow localhost:443", "dial 127.0.0.1:443"},
		"a.example.com":     {"ask a.example.com:443", "deny a.example.com:443"},
		"local.example.com": {"ask local.example.com:443", "lookup local.example.com", "deny local.example.com:443"},
		"paste.example.com": {"deny paste.example.com:443"},
	} {
		w.try(host)
		w.expect(want...)
	}
}

func TestTheCallersOwnProxyIsUsed(t *testing.T) {
	for name, c := range map[string]struct {
		policy        policy.Policy
		tunnel, plain string
	}{
		"by name":                        {policy.New().WithAllowHosts("*.example.com"), "CONNECT a.example.com:443", "GET http://a.example.com/"},
		"by address, if some are denied": {listed(), "CONNECT 192.0.2.2:443", "CONNECT 192.0.2.2:80"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.policy)
			w.origin = serve(t, echo)
			const answer = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n"
			w.Policy.Host.Env["NO_PROXY"] = "two.example.com"
			w.Policy.Host.Env["ALL_PROXY"] = "http://me:dummy@" + serve(t, func(conn net.Conn) {
				reader := bufio.NewReader(conn)
				request := must(http.ReadRequest(reader))
				w.note(request.Method, " ", request.RequestURI, " ", request.Header.Get("Proxy-Authorization"))
				if request.Method == http.MethodConnect && strings.HasSuffix(request.Host, ":443") {
					fmt.Fprint(conn, established, "greeting")
					return
				} else if request.Method == http.MethodConnect {
					fmt.Fprint(conn, established)
					must(http.ReadRequest(reader))
				}
				fmt.Fprint(conn, answer)
			})
			const credentials = " Basic bWU6ZHVtbXk="
			address := w.proxy(NewServer())
			w.note(exchange(address, connect("a.example.com:443")))
			w.expect("lookup a.example.com", c.tunnel+credentials, established+"greeting")
			response, _ := ask(address, get("http://a.example.com/"))
			w.note(response.Status)
			w.expect("lookup a.example.com", c.plain+credentials, "200 OK")

			w.note(w.try("local.example.com"))
			w.expect("lookup local.example.com", "refused loopback_ports = [443]")
			w.note(w.try("two.example.com"))
			w.expect("lookup two.example.com", "dial [2001:db8::1]:443", "ok")
		})
	}
}

func TestTheCallersOwnProxyMayBeSOCKS(t *testing.T) {
	upstream := newWorld(t, policy.New().WithAllowHosts("example.org"))
	upstream.origin = serve(t, func(conn net.Conn) { fmt.Fprint(conn, "greeting") })
	w := newWorld(t, policy.New().WithAllowHosts("example.org", "a.example.com"))
	w.Policy.Host.Env["https_proxy"] = "socks5h://me:dummy@" + upstream.proxy(NewServer())
	conn := must(w.DialContext(t.Context(), "tcp", "example.org:443"))
	defer conn.Close()
	upstream.note(string(must(io.ReadAll(conn))))
	upstream.expect("lookup example.org", "dial 192.0.2.1:443", "greeting")
	if got := w.try("a.example.com"); !strings.Contains(got, "own proxy did not connect") || strings.Contains(got, "dummy") {
		t.Errorf("got %q", got)
	}
}

func TestQuestionsAreLimited(t *testing.T) {
	ask := LimitQuestions(func(context.Context, policy.Connect) bool { return true })
	approves := func(port uint16) bool { return ask(t.Context(), policy.Connect{Host: "example.org", Port: port}) }
	for port := range uint16(mostAsked) {
		if !approves(port) {
			t.Fatalf("question %d was not asked", port)
		}
	}
	if approves(mostAsked) || !approves(1) {
		t.Error("past the limit, only known hosts should be asked about")
	}
}

func TestAPrivateHostIsDialledAtItsPrivateAddressOnly(t *testing.T) {
	w := newWorld(t, policy.New().WithAllowHosts("*.example.com").WithDenyHosts("10.1.0.0/16").
		WithPrivateHosts("home.example.com", "local.example.com", "link.example.com", "office.example.com"))
	w.origin = serve(t, echo)
	for host, want := range map[string][]string{
		"home.example.com":   {"lookup home.example.com", "dial 192.168.0.1:443", "ok"},
		"mixed.example.com":  {"lookup mixed.example.com", "dial 192.0.2.4:443", "ok"},
		"local.example.com":  {"lookup local.example.com", "refused loopback_ports = [443]"},
		"link.example.com":   {"lookup link.example.com", "refused "},
		"office.example.com": {"lookup office.example.com", "refused "},
		"192.168.0.1":        {`refused allow_hosts = ["192.168.0.1:443"]`},
	} {
		w.note(w.try(host))
		w.expect(want...)
	}
}
