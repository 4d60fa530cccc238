package policy_test

import (
	"net/netip"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cordonc/cordonc/policy"
)

func TestAPrivateHostMayHaveOnlyPrivateAddressesThatAreNotDenied(t *testing.T) {
	r := networkOf(t, policy.New().WithAllowHosts("*.example.org").WithPrivateHosts("Git.example.org.:22").WithDenyHosts("10.9.0.0/16"))
	git := policy.Connect{Host: "git.example.org", Port: 22}
	for want, texts := range map[policy.Verdict]string{
		policy.Allow: "192.0.2.1 10.1.2.3 ::ffff:10.1.2.3 64:ff9b::10.1.2.3 172.31.0.1 192.168.0.1 100.64.0.1 fd12::1",
		policy.Deny: "10.9.0.1 64:ff9b::10.9.0.1 127.0.0.1 127.9.9.9 0.0.0.0 :: ::1 169.254.169.254 64:ff9b::169.254.169.254 fe80::1%eth0 " +
			"100.100.100.200 fd00:100::100:200 100.80.80.80 100.96.0.96 ::ffff:100.100.100.200 168.63.129.16 192.0.0.192 fd00:ec2::254 fd20:ce::254 224.0.0.1 2002:7f00:1::",
	} {
		for text := range strings.FieldsSeq(texts) {
			if got := r.Decide(git.At(netip.MustParseAddr(text))); got.Verdict != want {
				t.Errorf("%s: got %v, want %v", text, got, want)
			}
		}
	}
	private := netip.MustParseAddr("10.1.2.3")
	for _, q := range []policy.Query{
		policy.Connect{Host: "git.example.org", Port: 443}.At(private), policy.Connect{Host: "a.git.example.org", Port: 22}.At(private),
		policy.Connect{Host: "wiki.example.org", Port: 22}.At(private), policy.Connect{Host: "10.1.2.3", Port: 22},
	} {
		if got := r.Decide(q); got.Verdict != policy.Deny {
			t.Errorf("%v: got %v", q, got)
		}
	}
	if got := networkOf(t, policy.New().WithPrivateHosts(git.Host)).Decide(git); got.Verdict != policy.Deny {
		t.Errorf("a name that is only in private_hosts: got %v", got)
	}
}

func TestDiffMissesNoNewPrivateAddress(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		some := func(texts ...string) []string {
			return rapid.SliceOfN(rapid.SampledFrom(texts), 0, 2).Draw(rt, "entries")
		}
		draw := func() *policy.Resolved {
			entries := []string{"a.org", "a.org:443", "10.0.0.0/8", "10.1.0.0/16:443", "10.1.0.0/16:444", "0.0.0.0/0", "::/0"}
			return networkOf(t, policy.New().WithAllowHosts("*.org").WithAllowHosts(some(entries...)...).WithDenyHosts(some(entries...)...).
				WithPrivateHosts(some("a.org", "a.org:443", "a.org:22", "b.org")...))
		}
		from, to := draw(), draw()
		widens := slices.ContainsFunc(policy.Diff(from, to), func(c policy.Change) bool { return c.Direction == policy.Wider })
		for _, host := range []string{"a.org", "b.org"} {
			for _, port := range []uint16{22, 443, 444, 9} {
				for _, address := range []string{"10.0.0.1", "10.1.0.1", "192.168.0.1", "fd12::1"} {
					c := policy.Connect{Host: host, Port: port}
					reaches := func(r *policy.Resolved) bool {
						return r.Decide(c).Verdict == policy.Allow && r.Decide(c.At(netip.MustParseAddr(address))).Verdict == policy.Allow
					}
					if reaches(to) && !reaches(from) && !widens {
						rt.Fatalf("%v at %s is new, and no change is wider", c, address)
					}
				}
			}
		}
		if changes := policy.Diff(to, to); len(changes) > 0 {
			rt.Fatalf("a policy differs from itself: %v", changes)
		}
	})
}
