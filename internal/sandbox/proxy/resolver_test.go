package proxy

import (
	"net/netip"
	"strings"
	"testing"

	"golang.org/x/net/dns/dnsmessage"

	"github.com/cordonc/cordonc/policy"
)

func query(t testing.TB, name string, kind dnsmessage.Type) []byte {
	packed, err := (&dnsmessage.Message{Questions: []dnsmessage.Question{{Name: dnsmessage.MustNewName(name), Type: kind, Class: dnsmessage.ClassINET}}}).Pack()
	if err != nil {
		t.Fatal(err)
	}
	return packed
}

// hostsIn returns what the addresses in an answer stand for.
func hostsIn(t testing.TB, r *Resolver, answer []byte) (hosts []string, _ dnsmessage.RCode) {
	var m dnsmessage.Message
	if err := m.Unpack(answer); err != nil || !m.Response {
		t.Fatalf("%q is no response: %v", answer, err)
	}
	for _, resource := range m.Answers {
		hosts = append(hosts, r.hostAt(netip.AddrFrom4(resource.Body.(*dnsmessage.AResource).A)))
	}
	return hosts, m.RCode
}

func TestResolver(t *testing.T) {
	w := newWorld(t, policy.New().WithAllowHosts("db.test:5432", "*.corp.test", "shut.test:22", "app.localhost").WithDenyHosts("paste.corp.test", "mail.corp.test:443", "shut.test:22"))
	var refused []string
	w.Observe = func(o Outcome) { refused = append(refused, o.Subject()+" "+o.Remedy.String()) }
	r := &Resolver{Dialer: &w.Dialer, Hostname: "Laptop"}
	for _, c := range []struct {
		name          string
		kind          dnsmessage.Type
		host, refused string
		code          dnsmessage.RCode
	}{
		{name: "DB.test.", kind: dnsmessage.TypeA, host: "db.test"},
		{name: "db.test.", kind: dnsmessage.TypeAAAA},
		{name: "db.test.", kind: dnsmessage.TypeTXT},
		{name: "db.test.", kind: dnsmessage.TypeHTTPS},
		{name: "db.test.", kind: dnsmessage.TypeALL},
		{name: "a.corp.test.", kind: dnsmessage.TypeMX},
		{name: "app.localhost.", kind: dnsmessage.TypeAAAA},
		{name: "a.b.corp.test.", kind: dnsmessage.TypeA, host: "a.b.corp.test"},
		{name: "mail.corp.test.", kind: dnsmessage.TypeA, host: "mail.corp.test"},
		{name: "app.localhost.", kind: dnsmessage.TypeA, host: "app.localhost"},
		{name: "localhost.", kind: dnsmessage.TypeA, host: "127.0.0.1"},
		{name: "corp.test.", kind: dnsmessage.TypeA, code: dnsmessage.RCodeNameError, refused: `corp.test allow_hosts = ["corp.test"]`},
		{name: "paste.corp.test.", kind: dnsmessage.TypeAAAA, code: dnsmessage.RCodeNameError, refused: "paste.corp.test "},
		{name: "shut.test.", kind: dnsmessage.TypeA, code: dnsmessage.RCodeNameError, refused: `shut.test allow_hosts = ["shut.test"]`},
		{name: "laptop.", kind: dnsmessage.TypeA, code: dnsmessage.RCodeNameError},
		{name: "1.0.19.198.in-addr.arpa.", kind: dnsmessage.TypePTR, code: dnsmessage.RCodeNameError},
		{name: "a\nb.corp.test.", kind: dnsmessage.TypeA, code: dnsmessage.RCodeNameError},
	} {
		refused = nil
		hosts, code := hostsIn(t, r, r.answer(query(t, c.name, c.kind)))
		if strings.Join(hosts, ",") != c.host || code != c.code || strings.Join(refused, ",") != c.refused {
			t.Errorf("%q %v: got %q, %v and the refusals %q", c.name, c.kind, hosts, code, refused)
		}
	}
	r.last, refused = netip.MustParseAddr("198.19.255.255"), nil
	for name, want := range map[string]dnsmessage.RCode{"db.test.": dnsmessage.RCodeSuccess, "late.corp.test.": dnsmessage.RCodeServerFailure} {
		if _, code := hostsIn(t, r, r.answer(query(t, name, dnsmessage.TypeA))); code != want {
			t.Errorf("with no address left, %s got %v", name, code)
		}
	}
	if len(refused) != 1 || refused[0] != "late.corp.test " {
		t.Errorf("with no address left, the refusals were %q", refused)
	}
	w.expect() // Nothing has been looked up.
}

func FuzzResolver(f *testing.F) {
	for _, name := range []string{"db.test.", "a.corp.test.", "xn--a.corp.test.", "evil.test.", "."} {
		f.Add(query(f, name, dnsmessage.TypeA))
	}
	w := newWorld(f, policy.New().WithAllowHosts("db.test:5432", "*.corp.test"))
	w.Observe = nil
	f.Fuzz(func(t *testing.T, message []byte) {
		r := &Resolver{Dialer: &w.Dialer}
		answer := r.answer(message)
		if answer == nil {
			return
		}
		hosts, _ := hostsIn(t, r, answer)
		for _, host := range hosts {
			if host != "db.test" && host != "127.0.0.1" && !strings.HasSuffix(host, ".corp.test") {
				t.Errorf("%q was given an address", host)
			}
		}
		if len(answer) > maxQuery {
			t.Errorf("the answer has %d bytes", len(answer))
		}
	})
}
