package hostmatch

import (
	"net/netip"
	"slices"
	"strings"
	"sync"
)

const localhost = "localhost"

// Localhost returns the pattern for a port of the host's loopback.
func Localhost(port uint16) Pattern { return Pattern{Hosts{Name: localhost}, port} }

// loopback returns the addresses of localhost.
func loopback() []netip.Addr {
	return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
}

// Addresses returns the addresses of one host that need no lookup: its own if it is
// an address, and the loopback's for localhost and the names under it.
func (h Hosts) Addresses() []netip.Addr {
	switch {
	case h.Range.IsValid():
		return []netip.Addr{h.Range.Addr()}
	case h.Name == localhost || strings.HasSuffix(h.Name, "."+localhost):
		return loopback()
	}
	return nil
}

// IsLoopback reports whether all of the hosts are the machine itself.
func (h Hosts) IsLoopback() bool {
	known := h.Addresses()
	return len(known) > 0 && known[0].IsLoopback()
}

// IsLocalhost reports whether the hosts are the name localhost or one of its two addresses, which loopback_ports opens.
func (h Hosts) IsLocalhost() bool {
	return h == Hosts{Name: localhost} || h.Range.IsSingleIP() && slices.Contains(loopback(), h.Range.Addr())
}

// translated returns the IPv4 address to which a NAT64 gateway would take an address, or else the address.
func translated(address netip.Addr) netip.Addr {
	if bytes := address.As16(); [12]byte(bytes[:12]) == [12]byte{0, 0x64, 0xff, 0x9b} {
		return netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return address
}

// internalRanges are the addresses that are not on the public internet.
var internalRanges = sync.OnceValue(func() (ranges []netip.Prefix) {
	for _, text := range []string{
		"0.0.0.0/8", "127.0.0.0/8", // this machine
		"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", // private
		"100.64.0.0/10", "198.18.0.0/15", // carriers, VPNs and labs
		"169.254.0.0/16", "192.0.0.0/24", "168.63.129.16/32", // link-local, and the services of clouds
		"224.0.0.0/3",                  // multicast, reserved and broadcast
		"::/3", "4000::/2", "8000::/1", // all but global unicast
		"2001::/32", "2002::/16", // tunnels to IPv4
	} {
		ranges = append(ranges, netip.MustParsePrefix(text))
	}
	return ranges
})

// IsInternal reports whether an address is not on the public internet.
func IsInternal(address netip.Addr) bool {
	address = translated(address)
	return slices.ContainsFunc(internalRanges(), func(r netip.Prefix) bool { return r.Contains(address) })
}
