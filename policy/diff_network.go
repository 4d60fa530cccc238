package policy

import (
	"net/netip"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
)

// compareNetwork splits connections into the classes that the entries tell apart, and asks both
// policies about one of each: for "*.a.org:443", example.a.org on port 443 and on another port.
func compareNetwork(c *comparison) {
	from, to := &c.from.Network, &c.to.Network
	if from.Shared() {
		return
	}
	compareListening(c)
	comparePrivateHosts(c)
	if !to.AnyHost && len(to.Allow.List)+len(to.LoopbackPorts) == 0 {
		return
	}
	n := networkComparison{comparison: c, reported: map[networkCause]bool{}}
	n.throughNames = to.AnyHost || slices.ContainsFunc(to.Allow.List, func(rule *hostmatch.Rule) bool { return rule.Name != "" })
	rules := hostmatch.Lists{&to.Allow, &to.Deny, &from.Allow, &from.Deny}
	var loopbackPorts []uint16
	for _, port := range slices.Concat(from.LoopbackPorts, to.LoopbackPorts) {
		loopbackPorts = append(loopbackPorts, port.Number)
	}
	for _, hosts := range rules.Samples() {
		for _, port := range rules.Ports(hosts, loopbackPorts) {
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
		if c.to.Network.Publishes(port.Number) && !c.from.Network.Publishes(port.Number) {
			c.gain(diag.Range{}, port.At, "be reached from other machines on port %d", port.Number)
		} else if !had[port.Number] {
			c.gain(diag.Range{}, port.At, "be reached on port %d", port.Number)
		}
	}
}

type networkComparison struct {
	*comparison
	// throughNames is true if the new policy allows a name, which could resolve to any address.
	throughNames bool
	reported     map[networkCause]bool
}

// networkCause is the grounds of both decisions.
type networkCause struct {
	fromAt, toAt      diag.Range
	denial, allowance string
}

func (n networkComparison) try(hosts hostmatch.Hosts, port uint16) {
	connection := Connect{hosts.String(), port}
	was, is := n.from.Decide(connection), n.to.Decide(connection)
	direct := is.Verdict > was.Verdict
	if !direct {
		if !n.throughNames || !hosts.Range.IsValid() || n.from.Network.Deny.Denying(hostmatch.Pattern{Hosts: hosts, Port: port}) == nil ||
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
