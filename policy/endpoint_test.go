package policy_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

func requestOf(t testing.TB, text string) policy.Request {
	t.Helper()
	request, err := policy.ParseRequest(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return request
}

func TestRequest(t *testing.T) {
	p, bare := policy.New(), policy.NewEndpoint("a.org:443")
	reading := p.WithEndpoints(bare.WithAllow("GET /r/**").WithDeny("* /r/keys"))
	local := p.WithEndpoints(policy.NewEndpoint("127.0.0.1:80").WithTLS(false).WithDeny("POST /**"))
	for name, c := range map[string]struct {
		policy          policy.Policy
		allowed, denied string
	}{
		"listed":      {reading, "GET https://a.org/r/x?y, HEAD https://A.org.:443/r", "POST https://a.org/r, GET https://a.org/r/keys, GET http://a.org/r, GET https://b.org/r"},
		"unset":       {p.WithEndpoints(bare), "PUT https://a.org", "TRACE https://a.org/, CONNECT https://a.org/, GET https://a.org/%00"},
		"empty":       {p.WithEndpoints(bare.WithAllow()), "", "GET https://a.org/"},
		"plain entry": {reading.WithAllowHosts("a.org"), "POST https://a.org/x, TRACE http://a.org/", "GET https://a.org/r/keys"},
		"open":        {reading.WithAllowNetwork(true), "POST https://a.org/x, GET https://b.org/r/keys", "GET https://a.org/r/keys"},
		"denied host": {reading.WithDenyHosts("*.org"), "", "GET https://a.org/r"},
		"no network":  {reading.Override(p.WithAllowNetwork(false)), "", "GET https://a.org/r"},
		"merged":      {policy.Merge(reading, p.WithEndpoints(bare.WithAllow("PUT /w"))), "GET https://a.org/r, PUT https://a.org/w", "PUT https://a.org/r"},
		"added deny":  {policy.Merge(reading, p.WithEndpoints(bare.WithDeny("* /r/b"))), "GET https://a.org/r/a", "GET https://a.org/r/b, PUT https://a.org/w"},
		"wildcard":    {reading.WithEndpoints(policy.NewEndpoint("*.org:443").WithDeny("* /r/b")), "PUT https://b.org/", "GET https://a.org/r/b, PUT https://a.org/"},
		"loopback":    {local.WithLoopbackPorts(80), "GET http://localhost, GET http://[::1]", "POST http://localhost, POST http://[::1], POST http://0.0.0.0"},
		"other name":  {local.WithAllowNetwork(true), "GET http://x.localhost:81", "GET http://x.localhost"},
		"git": {
			p.WithEndpoints(bare.WithAllow("GET /**/info/refs", "POST /**/git-upload-pack")),
			"GET https://a.org/o/r.git/info/refs?service=git-upload-pack, POST https://a.org/o/r.git/git-upload-pack",
			"POST https://a.org/r/git-receive-pack, POST https://a.org/r/git-receive-pack?/git-upload-pack, POST https://a.org/r/git-receive-pack%3F/git-upload-pack",
		},
	} {
		r := networkOf(t, c.policy)
		for want, texts := range map[policy.Verdict]string{policy.Allow: c.allowed, policy.Deny: c.denied} {
			for text := range strings.FieldsFuncSeq(texts, func(r rune) bool { return r == ',' }) {
				if got := r.Decide(requestOf(t, text)); got.Verdict != want {
					t.Errorf("%s: %s: got %v, want %v", name, text, got, want)
				}
			}
		}
		if r.Network.Shared() {
			t.Errorf("%s: the network is not filtered", name)
		}
	}
}

func TestNoNameLeadsToAnEndpointsAddress(t *testing.T) {
	r := networkOf(t, policy.New().WithAllowHosts("a.org").WithEndpoints(policy.NewEndpoint("192.0.2.1:443")))
	for address, want := range map[string]policy.Verdict{"192.0.2.1": policy.Deny, "64:ff9b::192.0.2.1": policy.Deny, "192.0.2.2": policy.Allow} {
		if got := r.Decide(policy.Connect{Host: "a.org", Port: 443}.At(netip.MustParseAddr(address))); got.Verdict != want {
			t.Errorf("%s: got %v, want %v", address, got, want)
		}
	}
}

func TestCredentialsAreNeverPassed(t *testing.T) {
	p := policy.New().WithPassEnv("API_*", "API_TOKEN").WithEndpoints(policy.NewEndpoint("a.org:443").WithCredential("API_TOKEN", "", ""))
	for _, p := range []policy.Policy{p, p.Override(policy.New().WithAllowNetwork(false))} {
		got := networkOf(t, p).Environment.Values(map[string]string{"API_TOKEN": "secret", "API_URL": "u"})
		if slices.Contains(got, "API_TOKEN=secret") || !slices.Contains(got, "API_URL=u") {
			t.Errorf("the command gets %q", got)
		}
	}
}

func TestMalformedEndpoints(t *testing.T) {
	at := policy.NewEndpoint
	e := at("a.org:443")
	for want, endpoints := range map[string][]policy.Endpoint{
		"no port": {at("a.org")}, "range": {at("192.0.2.0/24:443")}, "URL": {at("https://a.org")}, "whether it uses TLS": {at("a.org:8443")},
		"disagree on tls": {e, at("*.org:443").WithTLS(false)}, "unencrypted": {at("a.org:80").WithTLS(false).WithCredential("T", "", "")},
		"not a rule": {e.WithDeny("/a")}, "one variable": {e.WithCredential("T*", "", "")}, "name of a header": {e.WithCredential("T", "A: b\r\nC", "")},
		"steers": {e.WithCredential("T", "host", "")}, "one line": {e.WithCredential("T", "", "%s\r\nA: b")}, "exactly once": {e.WithCredential("T", "", "Bearer")},
	} {
		_, problems := policy.Resolve(policy.New().WithEndpoints(endpoints...), host.Reference(host.Linux, host.AMD64), policy.ResolveOptions{Search: policy.SearchNothing})
		if len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
			t.Errorf("got %v, want one error with %q", problems, want)
		}
	}
}

// changeEndpoints adds or removes one random entry.
func changeEndpoints(rng *rand.Rand, p policy.Policy) policy.Policy {
	pick := func(words string) string { all := strings.Fields(words); return all[rng.IntN(len(all))] }
	rule := pick("* GET GET POST HEAD") + " "
	for range 1 + rng.IntN(3) {
		rule += pick("/a /a /b /A /* /** /** /a* /*b /a%2Fb /a%2F*")
	}
	e := policy.NewEndpoint(pick("a.org:443 a.org:443 a.org:443 *.org:443 localhost:443 127.0.0.1:443"))
	switch n := rng.IntN(20); {
	case n < 6:
		return p.WithEndpoints(e.WithAllow(rule))
	case n < 10:
		return p.WithEndpoints(e.WithDeny(rule))
	case n < 12:
		return p.WithEndpoints(e.WithCredential(pick("T U"), pick("Authorization X-Key"), ""))
	case n < 17 && len(p.Endpoints) > 0:
		i := rng.IntN(len(p.Endpoints))
		p.Endpoints = slices.Delete(slices.Clone(p.Endpoints), i, i+1)
		return p
	}
	others := []policy.Policy{
		p.WithAllowHosts(pick("a.org *.org:443 localhost")), p.WithDenyHosts(pick("a.org b.org 127.0.0.1")), p.WithLoopbackPorts(443),
		p.WithAllowNetwork(!p.AllowNetwork.On), p.WithPassEnv("T"), p.WithEndpoints(e.WithAllow()),
	}
	return others[rng.IntN(len(others))]
}

// carried returns the credentials that go with an allowed request.
func carried(r *policy.Resolved, request policy.Request) []policy.Credential {
	if e := r.Network.Endpoint(request.Connection()); e != nil {
		return e.Credentials
	}
	return nil
}

func TestDiffMissesNoRequest(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 443))
	segments := strings.Fields("/a /b /A /c /ab /a%2Fb /a%2Fc /c%2Fa /a;c /%2561")
	var wider, undecided int
	const cases = 250
	for range cases {
		var old policy.Policy
		for range rng.IntN(7) {
			old = changeEndpoints(rng, old)
		}
		current := changeEndpoints(rng, old)
		if rng.IntN(2) == 0 {
			old, current = current, old
		}
		before, after := networkOf(t, old), networkOf(t, current)
		changes := slices.DeleteFunc(policy.Diff(before, after), func(c policy.Change) bool { return c.Direction != policy.Wider || c.Field != "network" })
		for _, change := range changes {
			if change.Undecided {
				undecided++
			} else if change.Witness.Action == policy.Requesting {
				if request := requestOf(t, change.Witness.Subject.Text); before.Decide(request).Verdict >= after.Decide(request).Verdict {
					t.Fatalf("%s is no example", change.Message)
				}
			}
		}
		if len(changes) > 0 {
			wider++
			continue
		}
		for range 300 {
			request := policy.Request{
				Method: []string{"GET", "HEAD", "POST", "PUT", "TRACE"}[rng.IntN(5)], Port: 443, Path: "/",
				Host: []string{"a.org", "a.org", "b.org", "localhost", "::1"}[rng.IntN(5)],
			}
			for range rng.IntN(4) {
				request.Path += segments[rng.IntN(len(segments))]
			}
			newSecret := slices.ContainsFunc(carried(after, request), func(c policy.Credential) bool {
				return !before.Environment.Passing()(c.Variable.Text) && !strings.Contains(fmt.Sprint(carried(before, request)), c.String())
			})
			if after.Decide(request).Verdict == policy.Allow && (before.Decide(request).Verdict != policy.Allow || newSecret) {
				t.Fatalf("diff misses %v (a new credential: %t)\nold: %v\nnew: %v", request, newSecret, old.Endpoints, current.Endpoints)
			}
		}
	}
	if wider < cases/5 || wider > cases*4/5 || undecided > cases/50 {
		t.Errorf("of %d pairs, %d are wider and %d undecided", cases, wider, undecided)
	}
}
