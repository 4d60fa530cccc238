package kubernetes

import (
	"math"
	"net/netip"
	"slices"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/policy"
)

const tcp, udp = "TCP", "UDP"

// clusterDNS lets a Pod ask the cluster's usual name server, which looks up any name.
var clusterDNS = networkRule{
	To: []peer{{
		NamespaceSelector: selector{map[string]text{"kubernetes.io/metadata.name": "kube-system"}},
		PodSelector:       selector{map[string]text{"k8s-app": "kube-dns"}},
	}},
	Ports: []portRange{{Protocol: udp, Port: 53}, {Protocol: tcp, Port: 53}},
}

// networkPolicy closes both directions, but for publish_ports and the hosts that are allowed.
func networkPolicy(r *policy.Resolved, launch compile.Launch) (spec networkPolicySpec, problems diag.List) {
	spec.PolicyTypes = []string{"Ingress", "Egress"}
	n := &r.Network
	if len(n.PublishPorts) > 0 {
		spec.Ingress = []networkRule{{Ports: lists.Map(n.PublishPorts, func(port policy.Port) portRange { return portRange{Protocol: tcp, Port: port.Number} })}}
	}
	switch {
	case launch.WrappedNetwork != nil:
		spec.Egress = wrappedEgress(launch.WrappedNetwork)
		return spec, nil
	case n.Shared():
		spec.Egress = []networkRule{{}}
		return spec, nil
	}
	spec.Egress, problems = addressEgress(n)
	if len(n.LoopbackPorts) > 0 {
		problems.Add(diag.Warningf(n.LoopbackPorts[0].At, "a Pod's loopback is its own, so loopback_ports reach nothing of the node's"))
	}
	// Only the cluster can cause this, so it does not stop a build.
	gap := enforce.ClusterNetwork.At(diag.Range{}, "only the cluster can enforce a closed network")
	gap.Level = diag.Warning
	return spec, append(problems, gap)
}

// wrappedEgress returns what cordonc run needs in order to reach the allowed hosts. It checks each connection itself.
func wrappedEgress(n *policy.Network) (rules []networkRule) {
	if n.AnyHost {
		return []networkRule{{}}
	}
	var namedPorts []portRange
	for _, rule := range slices.Concat(n.Allow.List, n.Endpoints.List) {
		switch {
		case rule.IsLoopback():
		case rule.Name != "":
			namedPorts = append(namedPorts, portRange{Protocol: tcp, Port: rule.Port})
		default:
			rules = append(rules, rulesFor(rule.Pattern, nil)...)
		}
	}
	if len(namedPorts) > 0 {
		rules = append(rules, networkRule{Ports: lists.Distinct(namedPorts)}, clusterDNS)
	}
	return rules
}

// addressEgress returns the rules for the entries that are addresses, and warns of the others, which stay closed.
func addressEgress(n *policy.Network) (rules []networkRule, warnings diag.List) {
	closed := func(rule *hostmatch.Rule, consequence string) {
		warnings.Add(diag.Warningf(rule.Entry.At, "a NetworkPolicy knows only addresses and ports, so %s", consequence).WithHint("build with --wrap"))
	}
	isName := func(rule *hostmatch.Rule) bool { return rule.Name != "" }
	// An endpoint takes only some requests, so its address is denied like the others.
	withheld := slices.Concat(n.Deny.List, n.Endpoints.List)
	var allowed, denied []hostmatch.Pattern
	for _, rule := range slices.DeleteFunc(slices.Clone(withheld), isName) {
		denied = append(denied, rule.Pattern)
		if rule.Range.Addr().Is4() {
			denied = append(denied, pattern(hostmatch.NAT64(rule.Range), rule.Port))
		}
	}
	if i := slices.IndexFunc(withheld, isName); n.AnyHost && i >= 0 {
		closed(withheld[i], "to enforce this entry it closes the network")
		return nil, warnings
	}
	if len(n.Endpoints.List) > 0 {
		closed(n.Endpoints.List[0], "no endpoint can be reached")
	}
	if n.AnyHost {
		rules = []networkRule{clusterDNS}
		allowed = []hostmatch.Pattern{pattern(netip.PrefixFrom(netip.IPv4Unspecified(), 0), 0), pattern(netip.PrefixFrom(netip.IPv6Unspecified(), 0), 0)}
	} else {
		if i := slices.IndexFunc(n.Allow.List, isName); i >= 0 {
			closed(n.Allow.List[i], "no name in allow_hosts can be looked up or reached")
		}
		allowed = lists.Map(slices.DeleteFunc(slices.Clone(n.Allow.List), isName), func(rule *hostmatch.Rule) hostmatch.Pattern { return rule.Pattern })
	}
	for _, hosts := range allowed {
		rules = append(rules, rulesFor(hosts, denied)...)
	}
	return rules, warnings
}

func pattern(addresses netip.Prefix, port uint16) hostmatch.Pattern {
	return hostmatch.Pattern{Hosts: hostmatch.Hosts{Range: addresses}, Port: port}
}

// rulesFor allows a range of addresses less those denied. An exception applies to all of a rule's ports, so each port that a deny names gets its own rule.
func rulesFor(allowed hostmatch.Pattern, denied []hostmatch.Pattern) (rules []networkRule) {
	denied = slices.DeleteFunc(slices.Clone(denied), func(d hostmatch.Pattern) bool { return !d.Range.Overlaps(allowed.Range) })
	add := func(port uint16, ports ...portRange) {
		block := ipBlock{CIDR: text(allowed.Range.String())}
		for _, d := range denied {
			if d.Port != 0 && d.Port != port {
				continue
			} else if d.Range.Bits() <= allowed.Range.Bits() {
				return
			}
			block.Except = append(block.Except, text(d.Range.String()))
		}
		rules = append(rules, networkRule{To: []peer{{IPBlock: block}}, Ports: ports})
	}
	named := slices.Compact(slices.Sorted(slices.Values(lists.Map(denied, func(d hostmatch.Pattern) uint16 { return d.Port }))))
	named = slices.DeleteFunc(named, func(port uint16) bool { return port == 0 })
	if allowed.Port != 0 || len(named) == 0 {
		add(allowed.Port, portRange{Protocol: tcp, Port: allowed.Port})
		return rules
	}
	for _, port := range named {
		add(port, portRange{Protocol: tcp, Port: port})
	}
	add(0, otherPorts(named)...)
	return rules
}

// otherPorts returns the ranges around some sorted ports.
func otherPorts(ports []uint16) (ranges []portRange) {
	first := 1
	for _, taken := range append(lists.Map(ports, func(port uint16) int { return int(port) }), math.MaxUint16+1) {
		if first < taken {
			ranges = append(ranges, portRange{Protocol: tcp, Port: uint16(first), EndPort: uint16(taken - 1)})
		}
		first = taken + 1
	}
	return ranges
}
