// Package hostmatch parses the patterns of allow_hosts and deny_hosts, and matches hosts against them.
package hostmatch

import (
	"errors"
	"fmt"
	"iter"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
)

// Hosts is a set of hosts in its one spelling: a name, the names under a name, or a range of addresses.
type Hosts struct {
	// Name is in lower-case ASCII, without a final dot. It is empty if Range is set.
	Name string
	// Below is true for the names under Name, at any depth, and not Name itself.
	Below bool
	Range netip.Prefix
}

// Pattern is an entry of allow_hosts or deny_hosts.
type Pattern struct {
	Hosts
	// Port is zero for every port.
	Port uint16
}

// Parse reads a name, "*." and a name, an address or a CIDR range, with an optional ":PORT".
func Parse(text string) (pattern Pattern, err error) {
	if strings.Contains(text, "://") {
		return pattern, errors.New("it is a URL")
	}
	hosts, port, hasPort := cutPort(text)
	if hasPort {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return pattern, errors.New("a port is a number from 1 to 65535")
		}
		pattern.Port = uint16(number)
	}
	switch name, below := strings.CutPrefix(hosts, "*."); {
	case strings.Contains(name, "*"):
		err = errors.New(`a wildcard is "*." at the start of a name`)
	case !below && strings.Contains(name, "/"):
		pattern.Range, err = parseRange(name)
	default:
		pattern.Hosts, err = ParseHost(name)
		if pattern.Below = below; err == nil && below && pattern.Name == "" {
			err = errors.New("an address takes no wildcard")
		}
	}
	return pattern, err
}

func cutPort(text string) (hosts, port string, hasPort bool) {
	if inside, bracketed := strings.CutPrefix(text, "["); bracketed && strings.Contains(inside, ":") {
		if hosts, port, hasPort = strings.Cut(inside, "]:"); hasPort {
			return hosts, port, true
		} else if hosts, closed := strings.CutSuffix(inside, "]"); closed {
			return hosts, "", false
		}
	}
	if strings.Count(text, ":") == 1 {
		return strings.Cut(text, ":")
	}
	return text, "", false
}

func parseRange(text string) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(text)
	switch {
	case err != nil:
		return prefix, errors.New(`"/" belongs only in a range of addresses, such as 192.0.2.0/24`)
	case prefix != prefix.Masked():
		return prefix, fmt.Errorf("the range starts at %s", prefix.Masked().Addr())
	case prefix.Addr().Is4In6():
		return netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96), nil
	case prefix.IsSingleIP():
		return OneAddress(prefix.Addr()).Range, nil
	}
	return prefix, nil
}

const (
	longestSpelling, longestName, longestLabel = 1024, 253, 63

	labelBytes = "abcdefghijklmnopqrstuvwxyz0123456789-_"
)

// ParseHost reads one name or address. Rules and connections both go through
// it, and what is dialled is its result, so no spelling means two things.
func ParseHost(text string) (Hosts, error) {
	if len(text) > longestSpelling {
		return Hosts{}, errors.New("the name is too long")
	}
	if address, err := netip.ParseAddr(text); err == nil && address.Zone() == "" {
		return OneAddress(address), nil
	}
	// Real names break the rules on underscores and hyphens.
	name, err := idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(text)
	name = strings.TrimSuffix(name, ".")
	if err != nil || strings.Trim(name, labelBytes+".") != "" || !utf8.ValidString(text) {
		return Hosts{}, errors.New("it is neither a host name nor an address")
	}
	if address, err := netip.ParseAddr(name); err == nil {
		return OneAddress(address), nil
	}
	var label string
	for label = range strings.SplitSeq(name, ".") {
		if label == "" {
			return Hosts{}, errors.New("a part of the name is empty")
		} else if len(label) > longestLabel || len(name) > longestName {
			return Hosts{}, errors.New("the name is too long")
		}
	}
	// Resolvers take 127.1, 0x7f000001 and 0177.0.0.1 for addresses.
	digits, hex := strings.CutPrefix(label, "0x")
	if strings.Trim(label, "0123456789") == "" || hex && strings.Trim(digits, "0123456789abcdef") == "" {
		return Hosts{}, errors.New("an IPv4 address is four decimal numbers up to 255, without leading zeros")
	}
	return Hosts{Name: name}, nil
}

// OneAddress returns the address that a connection to the given one really reaches.
func OneAddress(address netip.Addr) Hosts {
	address = address.Unmap().WithZone("")
	if address == netip.IPv4Unspecified() {
		address = loopback()[0]
	} else if address == netip.IPv6Unspecified() {
		address = loopback()[1]
	}
	return Hosts{Range: netip.PrefixFrom(address, address.BitLen())}
}

func (h Hosts) String() string {
	switch {
	case h.Below:
		return "*." + h.Name
	case h.Name != "":
		return h.Name
	case h.Range.IsSingleIP():
		return h.Range.Addr().String()
	}
	return h.Range.String()
}

func (p Pattern) String() string {
	switch {
	case p.Port == 0:
		return p.Hosts.String()
	case p.Range.Addr().Is6():
		return fmt.Sprintf("[%s]:%d", p.Hosts, p.Port)
	}
	return fmt.Sprintf("%s:%d", p.Hosts, p.Port)
}

// Widening yields h and then every set that contains all of it, from the narrowest.
func (h Hosts) Widening() iter.Seq[Hosts] {
	return func(yield func(Hosts) bool) {
		for set, more := h, true; more && yield(set); {
			if set.Name != "" {
				_, set.Name, more = strings.Cut(set.Name, ".")
				set.Below = true
			} else {
				set.Range = netip.PrefixFrom(set.Range.Addr(), set.Range.Bits()-1).Masked()
				more = set.Range.IsValid()
			}
		}
	}
}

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

// Server returns the name localhost for either of its addresses, since one server usually has both, and the IPv4 address for one of NAT64.
func (h Hosts) Server() Hosts {
	if h.IsLocalhost() {
		return Hosts{Name: localhost}
	}
	if h.Range.IsSingleIP() {
		return OneAddress(translated(h.Range.Addr()))
	}
	return h
}

// NAT64 returns the addresses that a NAT64 gateway would take to a range of IPv4.
func NAT64(addresses netip.Prefix) netip.Prefix {
	bytes := addresses.Addr().As16()
	copy(bytes[:], nat64Prefix[:])
	return netip.PrefixFrom(netip.AddrFrom16(bytes), 8*len(nat64Prefix)+addresses.Bits())
}

var nat64Prefix = [12]byte{0, 0x64, 0xff, 0x9b}

// translated returns the IPv4 address to which a NAT64 gateway would take an address, or else the address.
func translated(address netip.Addr) netip.Addr {
	if bytes := address.As16(); [12]byte(bytes[:12]) == nat64Prefix {
		return netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return address
}
