package lint

import (
	"net/netip"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/hostfacts/sensitive"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/policy"
)

// hostEntry is an entry of allow_hosts, deny_hosts or private_hosts.
type hostEntry struct {
	name
	Host         string `json:"host"`
	Range        string `json:"range,omitzero"`
	Port         int    `json:"port,omitzero"`
	Loopback     bool   `json:"loopback,omitzero"`
	PublicSuffix bool   `json:"public_suffix,omitzero"`
	TakesUploads bool   `json:"takes_uploads,omitzero"`
	Wide         bool   `json:"wide,omitzero"`
	Service      string `json:"service,omitzero"`
	DeniedBy     *name  `json:"denied_by,omitzero"`
}

type port struct {
	Port     int    `json:"port"`
	Service  string `json:"service,omitzero"`
	At       *place `json:"at"`
	DeniedBy *name  `json:"denied_by,omitzero"`
}

func (g *inputBuilder) addNetwork(facts *input) {
	n := &g.Network
	facts.DenyHosts, facts.ListenPorts = lists.Map(n.Deny.List, g.hostEntry), lists.Map(g.Policy.ListenPorts, g.port)
	facts.PublishPorts = lists.Map(n.PublishPorts, g.port)
	deniable := func(rule *hostmatch.Rule) hostEntry {
		entry := g.hostEntry(rule)
		entry.DeniedBy = g.deniedBy(rule.Pattern)
		return entry
	}
	facts.AllowHosts, facts.PrivateHosts = lists.Map(n.Allow.List, deniable), lists.Map(n.Private.List, deniable)
	facts.LoopbackPorts = lists.Map(n.LoopbackPorts, func(p policy.Port) port {
		entry := g.port(p)
		entry.Service, entry.DeniedBy = sensitive.Service(uint16(entry.Port), true), g.deniedBy(hostmatch.Localhost(p.Number))
		return entry
	})
}

func (g *inputBuilder) hostEntry(rule *hostmatch.Rule) hostEntry {
	entry := hostEntry{
		name: g.name(rule.Entry), Host: rule.Hosts.String(), Port: int(rule.Port),
		Loopback: rule.IsLoopback(), PublicSuffix: rule.Below && (isPublicSuffix(rule.Name) || sensitive.IsRented(rule.Name)),
		Service: sensitive.Service(rule.Port, reachesThisMachine(rule)),
	}
	entry.TakesUploads = !entry.PublicSuffix && sensitive.TakesUploads(rule.Name)
	if rule.Range.IsValid() {
		entry.Range = rule.Range.String()
		entry.Wide = !entry.Loopback && rule.Range.Bits() <= lists.Either(rule.Range.Addr().Is4(), wideIPv4, wideIPv6)
	}
	return entry
}

// The longest prefixes that are the size of a whole site's network.
const wideIPv4, wideIPv6 = 16, 48

// reachesThisMachine also counts the names by which a container reaches its host.
func reachesThisMachine(rule *hostmatch.Rule) bool {
	return rule.IsLoopback() || rule.Range.Contains(netip.AddrFrom4([4]byte{127, 0, 0, 1})) || rule.Range.Contains(netip.IPv6Loopback()) ||
		rule.Name == "host.docker.internal" || rule.Name == "host.containers.internal"
}

// isPublicSuffix reports whether anyone can get a name under this one.
func isPublicSuffix(name string) bool {
	suffix, icann := publicsuffix.PublicSuffix("any." + name)
	// A top-level name that is not on the list, such as internal, comes back as a suffix too.
	return len(suffix) >= len(name) && (icann || strings.Contains(suffix, "."))
}

func (g *inputBuilder) port(p policy.Port) port {
	return port{Port: int(p.Number), At: g.places.of(p.At)}
}

func (g *inputBuilder) deniedBy(pattern hostmatch.Pattern) *name {
	if rule := g.Network.Deny.Denying(pattern); rule != nil {
		return new(g.name(rule.Entry))
	}
	return nil
}
