package hostmatch

import (
	"net/netip"
	"slices"
	"sync"

	"github.com/cordonc/cordonc/internal/base/lists"
)

// internalRanges are the addresses that are not on the public internet.
var internalRanges = lazyRanges(
	"0.0.0.0/8", "127.0.0.0/8", // this machine
	"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", // private
	"100.64.0.0/10", "198.18.0.0/15", // carriers, VPNs and labs
	"169.254.0.0/16", "192.0.0.0/24", "168.63.129.16/32", // link-local, and the services of clouds
	"224.0.0.0/3",                  // multicast, reserved and broadcast
	"::/3", "4000::/2", "8000::/1", // all but global unicast
	"2001::/32", "2002::/16", // tunnels to IPv4
)

// privateRanges are the internal addresses that an organisation gives its own machines.
var privateRanges = lazyRanges("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "198.18.0.0/15", "fc00::/7")

// metadataRanges are where clouds hand a machine its credentials.
var metadataRanges = lazyRanges(
	"169.254.0.0/16", "fe80::/10", // link-local, which most use
	"168.63.129.16/32",                            // Azure
	"100.100.100.200/32", "fd00:100::100:200/128", // Alibaba
	"fd00:ec2::/32",                            // Amazon
	"fd20:ce::254/128",                         // Google
	"192.0.0.192/32", "fd00:c1::a9fe:a9fe/128", // Oracle
	"fd00:a9fe:a9fe::1/128", // Akamai
	"fd00:42::42/128",       // Scaleway
	"100.80.80.80/32",       // UCloud
	"100.96.0.96/32",        // Volcengine
)

func lazyRanges(texts ...string) func() []netip.Prefix {
	return sync.OnceValue(func() []netip.Prefix { return lists.Map(texts, netip.MustParsePrefix) })
}

func within(ranges []netip.Prefix, address netip.Addr) bool {
	address = translated(address)
	return slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Contains(address) })
}

// IsInternal reports whether an address is not on the public internet.
func IsInternal(address netip.Addr) bool { return within(internalRanges(), address) }

// IsPrivate reports whether private_hosts lets a name have an address.
func IsPrivate(address netip.Addr) bool {
	return within(privateRanges(), address) && !IsMetadata(address)
}

// IsMetadata reports whether an address is link-local, or that of a known cloud's metadata service.
func IsMetadata(address netip.Addr) bool { return within(metadataRanges(), address) }
