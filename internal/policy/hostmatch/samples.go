package hostmatch

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/cordonc/cordonc/internal/base/lists"
)

// Lists are the rules of the policies that are compared.
type Lists []*Rules

// Samples returns one host of each class that the lists tell apart:
// each name that is spelled, one under each wildcard, and the first address past each edge of a range.
func (all Lists) Samples() []Hosts {
	samples := []Hosts{all.unspelled(".org"), {Name: localhost}}
	var ranges []netip.Prefix
	for _, rules := range all {
		for _, rule := range rules.List {
			switch {
			case rule.Below:
				samples = append(samples, all.unspelled("."+rule.Name))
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
	for _, span := range slices.Concat(ranges, internalRanges(), privateRanges(), metadataRanges()) {
		for _, edge := range []netip.Addr{span.Addr(), lastOf(span).Next()} {
			if edge.IsValid() {
				samples = append(samples, OneAddress(edge))
			}
			if edge.Is4() {
				samples = append(samples, OneAddress(netip.MustParseAddr(nat64+edge.String())))
			}
		}
	}
	return lists.DistinctBy(append(samples, all.unspelled("")), func(h Hosts) Hosts { return h })
}

// unspelled returns a name with the suffix that no entry spells: a plain one, or else the shortest, since there may be little room.
func (all Lists) unspelled(suffix string) Hosts {
	spelled := func(name string) bool {
		return slices.ContainsFunc(all, func(rules *Rules) bool { return rules.byHost[Hosts{Name: name}] != nil })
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

// Ports returns one port that no entry for the host names, and then each that one does.
func (all Lists) Ports(hosts Hosts, loopbackPorts []uint16) []uint16 {
	named, aliases := map[uint16]bool{}, []Hosts{hosts}
	for _, address := range hosts.Addresses() {
		aliases = append(aliases, OneAddress(address), OneAddress(translated(address)))
	}
	for _, alias := range aliases {
		for wider := range alias.Widening() {
			for _, rules := range all {
				for port := range rules.byHost[wider] {
					named[port] = true
				}
			}
		}
	}
	if hosts.IsLoopback() {
		for _, port := range loopbackPorts {
			named[port] = true
		}
	}
	delete(named, 0)
	ports := slices.Sorted(maps.Keys(named))
	return append([]uint16{OtherPort(ports)}, ports...)
}

// OtherPort returns a port that is not among the given ones, if there is one.
func OtherPort(ports []uint16) uint16 {
	named := map[uint16]bool{}
	for _, port := range ports {
		named[port] = true
	}
	other := uint16(443)
	for other == 0 || named[other] && len(named) < 1<<16-1 {
		other++
	}
	return other
}
