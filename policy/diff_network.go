package policy

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/cordonc/cordonc/diag"
)

// compareNetwork asks both policies about one connection from each set that their entries tell apart.
func compareNetwork(c *comparison) {
	from, to := &c.from.Network, &c.to.Network
	if from.Shared() {
		return
	}
	compareListening(c)
	if !to.AnyHost && len(to.Allow.List)+len(to.LoopbackPorts) == 0 {
		return
	}
	n := networkComparison{comparison: c, lists: []*HostRules{&to.Allow, &to.Deny, &from.Allow, &from.Deny}, reported: map[networkCause]bool{}}
	n.throughNames = to.AnyHost || slices.ContainsFunc(to.Allow.List, func(rule *HostRule) bool { return rule.Name != "" })
	for _, hosts := range n.samples() {
		for _, port := range n.ports(hosts) {
			n.try(hosts, port)
		}
	}
	if to.Shared() {
		c.gain(c.from.Policy.AllowNetwork.At, c.to.Policy.AllowNetwork.At, "use the host's own network, with any protocol")
	}
}

func compareListening(c *comparison) {
	had := map[uint16]bool{}
	for _, port := range c.from.Network.ListenPorts {
		had[port.Number] = true
	}
	for _, port := range c.to.Network.ListenPorts {
		if !had[port.Number] {
			c.gain(diag.Range{}, port.At, "be reached on port %d", port.Number)
		}
	}
}

type networkComparison struct {
	*comparison
	lists []*HostRules
	// throughNames is true if the new policy allows a name, which could resolve to any address.
	throughNames bool
	reported     map[networkCause]bool
}

// networkCause is the grounds of both decisions.
type networkCause struct {
	fromAt, toAt      diag.Range
	denial, allowance string
}

// samples returns each name that is spelled, one under each wildcard, and the first address past each edge of a range.
func (n networkComparison) samples() []Hosts {
	samples := []Hosts{n.unspelled(".org"), {Name: localhost}}
	var ranges []netip.Prefix
	for _, rules := range n.lists {
		for _, rule := range rules.List {
			switch {
			case rule.Below:
				samples = append(samples, n.unspelled("."+rule.Name))
			case rule.Name != "":
				samples = append(samples, rule.Hosts)
			default:
				ranges = append(ranges, rule.Range)
			}
		}
	}
	for _, address := range append(loopback(), netip.IPv4Unspecified(), netip.IPv6Unspecified()) {
		ranges = append(ranges, netip.PrefixFrom(address, address.BitLen()))
	}
	ranges = append(ranges, netip.MustParsePrefix("::ffff:0:0/96"), netip.MustParsePrefix(nat64+"/96"))
	for _, span := range slices.Concat(ranges, internalRanges()) {
		for _, edge := range []netip.Addr{span.Addr(), lastOf(span).Next()} {
			if edge.IsValid() {
				samples = append(samples, OneAddress(edge))
			}
			if edge.Is4() {
				samples = append(samples, OneAddress(netip.MustParseAddr(nat64+edge.String())))
			}
		}
	}
	return distinctBy(append(samples, n.unspelled("")), func(h Hosts) Hosts { return h })
}

// unspelled returns a name with the suffix that no entry spells: a plain one, or else the shortest, since there may be little room.
func (n networkComparison) unspelled(suffix string) Hosts {
	spelled := func(name string) bool {
		return slices.ContainsFunc(n.lists, func(rules *HostRules) bool { return rules.byHost[Hosts{Name: name}] != nil })
	}
	name := "example" + suffix
	for count := 1; spelled(name) || count == 1 && len(name) > longestName; count++ {
		name = suffix
		for rest := count; rest > 0; rest = (rest - 1) / len(labelBytes) {
			name = string(labelBytes[(rest-1)%len(labelBytes)]) + name
		}
	}
	return Hosts{Name: name}
}

// nat64 starts the addresses that a gateway takes to IPv4 ones.
const nat64 = "64:ff9b::"

func lastOf(span netip.Prefix) netip.Addr {
	bytes := span.Addr().AsSlice()
	for bit := span.Bits(); bit < len(bytes)*8; bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	last, _ := netip.AddrFromSlice(bytes)
	return last
}

// ports returns one port that no entry for the host names, and then each that one does.
func (n networkComparison) ports(hosts Hosts) []uint16 {
	named, aliases := map[uint16]bool{}, []Hosts{hosts}
	for _, address := range hosts.Addresses() {
		aliases = append(aliases, OneAddress(address), OneAddress(translated(address)))
	}
	for _, alias := range aliases {
		for wider := range alias.widening() {
			for _, rules := range n.lists {
				for port := range rules.byHost[wider] {
					named[port] = true
				}
			}
		}
	}
	if hosts.IsLoopback() {
		for _, port := range slices.Concat(n.from.Network.LoopbackPorts, n.to.Network.LoopbackPorts) {
			named[port.Number] = true
		}
	}
	delete(named, 0)
	other := uint16(443)
	for other == 0 || named[other] && len(named) < 1<<16-1 {
		other++
	}
	return append([]uint16{other}, slices.Sorted(maps.Keys(named))...)
}

func (n networkComparison) try(hosts Hosts, port uint16) {
	connection := Connect{hosts.String(), port}
	was, is := n.from.Decide(connection), n.to.Decide(connection)
	direct := is.Verdict > was.Verdict
	if !direct {
		if !n.throughNames || !hosts.Range.IsValid() || n.from.Network.Denying(HostPattern{hosts, port}) == nil ||
			n.to.Decide(ResolvedTo(netip.AddrPortFrom(hosts.Range.Addr(), port))).Verdict == Deny {
			return
		}
	}
	var cause networkCause
	if len(was.By) > 0 {
		cause.fromAt, cause.denial = was.By[0], was.Reason
	}
	if len(is.By) > 0 {
		cause.toAt, cause.allowance = is.By[0], is.Reason
	}
	if n.reported[cause] {
		return
	}
	if n.reported[cause] = true; direct {
		n.gain(cause.fromAt, cause.toAt, "connect to %s", connection).Witness = Question{Connecting, Path{Text: connection.String()}}
	} else {
		n.gain(cause.fromAt, cause.toAt, "connect to %s, if an allowed name resolves to it", connection)
	}
}
