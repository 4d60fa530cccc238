package policy_test

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/policy"
)

func networkOf(t testing.TB, p policy.Policy) *policy.Resolved {
	t.Helper()
	r, problems := policy.Resolve(p, host.Reference(host.Linux, host.AMD64), policy.ResolveOptions{Search: policy.SearchNothing})
	if err := problems.Err(); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestHostPatternsHaveOneSpelling(t *testing.T) {
	for text, want := range map[string]string{
		"Example.ORG.:443": "example.org:443", "*.Bücher.example": "*.xn--bcher-kva.example", "example。org": "example.org",
		"r3---sn_a.example": "r3---sn_a.example", "０x.example": "0x.example", "１９２.０.２.１": "192.0.2.1", "192.0.2.1.": "192.0.2.1",
		"[::ffff:c000:201]:80": "192.0.2.1:80", "::ffff:192.0.2.0/120": "192.0.2.0/24", "192.0.2.0/24:22": "192.0.2.0/24:22",
		"[2001:DB8:0::1]": "2001:db8::1", "[2001:db8::/32]:443": "[2001:db8::/32]:443", "0.0.0.0": "127.0.0.1", "[::]:1": "[::1]:1",
	} {
		if got, err := hostmatch.Parse(text); err != nil || got.String() != want {
			t.Errorf("%q: got %v, %v, want %s", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "empty", "a..example": "empty", ".example.org": "empty", "example.org..": "empty", "https://example.org": "URL",
		"*": "wildcard", "*example.org": "wildcard", "a.*.org": "wildcard", "*.192.0.2.1": "wildcard",
		"example.org:0": "port", "example.org:65536": "port", "example.org:https": "port", "example.org:": "port",
		"example.org/path": "range", "192.0.2.1/24": "starts at 192.0.2.0", strings.Repeat("a", 64) + ".org": "too long",
		"127.1": "IPv4", "2130706433": "IPv4", "0x7f000001": "IPv4", "0177.0.0.1": "IPv4", "127.0.0.0X1": "IPv4",
		"a b": "neither", "a\x00.example.org": "neither", "user@example.org": "neither", "[fe80::1%eth0]:1": "neither", "\xff.org": "neither",
	} {
		if got, err := hostmatch.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v, want an error with %q", text, got, err, want)
		}
	}
}

func TestConnect(t *testing.T) {
	p := policy.New()
	listed := p.WithAllowHosts("example.org:443", "*.example.com", "192.0.2.0/24", "localhost:80", "127.0.0.1:81", "app.localhost:82").
		WithDenyHosts("paste.example.com", "*.example.com:25", "192.0.2.128/25").WithLoopbackPorts(5432)
	for name, c := range map[string]struct {
		policy          policy.Policy
		allowed, denied string
	}{
		"closed": {p.WithListenPorts(80), "", "example.org:443 localhost:80"},
		"open":   {p.WithAllowNetwork(true), "example.org:443 localhost:80 10.0.0.1:1", ""},
		"listed": {
			listed, "EXAMPLE.org.:443 a.b.example.com:1 a.paste.example.com:1 192.0.2.127:9 localhost:5432 127.0.0.1:5432 [::1]:5432 " +
				"localhost:80 127.0.0.1:80 [::1]:80 127.0.0.1:81 localhost:81",
			"example.org:80 a.example.org:443 example.com:1 notexample.com:1 example.com.example.net:1 Paste.example.com.:1 a.example.com:25 " +
				"192.0.2.128:9 [::ffff:192.0.2.128]:9 127.0.0.2:5432 127.0.0.2:80 a.localhost:80 [::1]:81 app.localhost:82 localhost:82",
		},
		"open but for denies": {
			p.WithAllowNetwork(true).WithDenyHosts("localhost:22", "192.0.2.1", "bücher.example"), "example.org:1 localhost:80 10.0.0.1:1",
			"localhost:22 a.localhost:22 127.0.0.1:22 0.0.0.0:22 [::1]:22 [64:ff9b::192.0.2.1]:1 xn--bcher-kva.example:1",
		},
		"--no-network": {listed.WithAllowNetwork(true).Override(p.WithAllowNetwork(false)), "", "example.org:443 localhost:5432"},
		"merged":       {policy.Merge(p.WithDenyHosts("a.example.com"), listed), "b.example.com:1", "a.example.com:1"},
	} {
		r := networkOf(t, c.policy)
		for want, texts := range map[policy.Verdict]string{policy.Allow: c.allowed, policy.Deny: c.denied} {
			for text := range strings.FieldsSeq(texts) {
				to, err := policy.ParseConnect(text)
				if got := r.Decide(to); err != nil || got.Verdict != want {
					t.Errorf("%s: %s: got %v, %v, want %v", name, text, got, err, want)
				}
			}
		}
	}
}

func TestANameMayResolveOnlyToPublicOrListedAddresses(t *testing.T) {
	r := networkOf(t, policy.New().WithAllowHosts("example.org", "10.1.0.0/16:443", "10.2.0.0/16:80").WithDenyHosts("198.51.100.0/24"))
	for want, texts := range map[policy.Verdict]string{
		policy.Allow: "192.0.2.1 2001:db8::1 64:ff9b::192.0.2.1 10.1.2.3 ::ffff:10.1.2.3",
		policy.Deny: "127.0.0.1 127.9.9.9 0.0.0.0 :: ::1 10.2.0.1 172.31.0.1 192.168.0.1 169.254.169.254 100.100.100.200 224.0.0.1 255.255.255.255 " +
			"fe80::1%eth0 fd00::1 ff02::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 2002:7f00:1:: 198.51.100.7 64:ff9b::198.51.100.7",
	} {
		for text := range strings.FieldsSeq(texts) {
			if got := r.Decide(policy.ResolvedTo(netip.AddrPortFrom(netip.MustParseAddr(text), 443))); got.Verdict != want {
				t.Errorf("%s: got %v, want %v", text, got, want)
			}
		}
	}
}

func TestDiffFindsAWildcardWithLittleRoom(t *testing.T) {
	suffix := strings.Repeat("abcdefghi.", 24) + "abc.example"
	before, after := policy.New().WithDenyHosts("a."+suffix), policy.New().WithAllowHosts("*."+suffix)
	changes := policy.Diff(networkOf(t, before), networkOf(t, policy.Merge(before, after)))
	if len(changes) != 1 || changes[0].Witness.Subject.Text != "b."+suffix+":443" {
		t.Errorf("got %v", changes)
	}
}

// FuzzHostMatcher holds the index to a plain reading of one pattern.
func FuzzHostMatcher(f *testing.F) {
	for _, seed := range [][2]string{
		{"*.example.com:443", "A.example.com."}, {"192.0.2.0/24", "::ffff:192.0.2.1"}, {"[2001:db8::/32]:1", "2001:db8::1"},
		{"bücher.example", "xn--bcher-kva.example"}, {"::/0", "64:ff9b::1.2.3.4"}, {"127.0.0.1", "0x7f.1"},
	} {
		f.Add(seed[0], seed[1], uint16(443))
	}
	f.Fuzz(func(t *testing.T, entry, name string, port uint16) {
		pattern, err := hostmatch.Parse(entry)
		if err != nil {
			return
		}
		if again, err := hostmatch.Parse(pattern.String()); err != nil || again != pattern {
			t.Fatalf("%q prints as %q, which reads as %v, %v", entry, pattern, again, err)
		}
		query := policy.Connect{Host: name, Port: port}
		to, err := query.Pattern()
		matches := err == nil && (pattern.Port == 0 || pattern.Port == port) && (pattern.Range.Contains(to.Range.Addr()) ||
			pattern.Below && strings.HasSuffix(to.Name, "."+pattern.Name) || !pattern.Below && to.Name != "" && to.Name == pattern.Name)
		if pattern.Name == "localhost" && !pattern.Below || to.Name == "localhost" {
			return // The name stands for its addresses, which TestConnect covers.
		}
		needsAddress := to.Name != "" && to.IsLoopback()
		if got := networkOf(t, policy.New().WithAllowHosts(entry)).Decide(query); (got.Verdict == policy.Allow) != (matches && !needsAddress) {
			t.Errorf("allowing %q, %v gives %v", entry, query, got)
		}
		if got := networkOf(t, policy.New().WithAllowNetwork(true).WithDenyHosts(entry)).Decide(query); got.Verdict == policy.Allow && (matches || err != nil) {
			t.Errorf("denying %q, %v gives %v", entry, query, got)
		}
	})
}
