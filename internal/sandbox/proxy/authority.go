package proxy

import (
	"net/netip"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/internal/sandbox/trust"
	"github.com/cordonc/cordonc/policy"
)

// localhostNames are one host to an endpoint, since a forwarded port does not tell which the client used.
var localhostNames = []string{"localhost", "127.0.0.1", "::1"}

// NewAuthority returns a CA that is limited to the policy's endpoints, or nil if none of them uses TLS.
func NewAuthority(r *policy.Resolved) (*trust.Authority, error) {
	var domains []string
	var ranges []netip.Prefix
	for _, endpoint := range r.Policy.Endpoints {
		pattern, err := hostmatch.Parse(endpoint.Host.Text)
		if err != nil || !endpoint.UsesTLS() {
			continue
		}
		pattern.Below = false
		for _, name := range namesOf(pattern.Hosts) {
			if address, err := netip.ParseAddr(name); err == nil {
				ranges = append(ranges, netip.PrefixFrom(address, address.BitLen()))
			} else {
				domains = append(domains, name)
			}
		}
	}
	if len(domains)+len(ranges) == 0 {
		return nil, nil
	}
	return trust.NewAuthority(domains, ranges)
}

func namesOf(host hostmatch.Hosts) []string {
	return lists.Either(host.IsLocalhost(), localhostNames, []string{host.String()})
}
