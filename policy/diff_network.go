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
	if !from.Shared() {
		compareListening(c)
	} else if len(to.Endpoints.List) == 0 {
		return
	}
	comparePrivateHosts(c)
	if !to.AnyHost && len(to.Allow.List)+len(to.Endpoints.List)+len(to.LoopbackPorts) == 0 {
		return
	}
	n := networkComparison{comparison: c, reported: map[networkCause]bool{}, passedBefore: c.from.Environment.Passing()}
	n.steps = new(int(newBudget(c.from.Policy.Entries() + c.to.Policy.Entries())))
	n.throughNames = to.AnyHost || slices.ContainsFunc(slices.Concat(to.Allow.List, to.Endpoints.List), func(rule *hostmatch.Rule) bool { return rule.Name != "" })
	rules := hostmatch.Lists{&to.Allow, &to.Deny, &from.Allow, &from.Deny, &to.Endpoints, &from.Endpoints}
	var loopbackPorts []uint16
	for _, port := range slices.Concat(from.LoopbackPorts, to.LoopbackPorts) {
		loopbackPorts = append(loopbackPorts, port.Number)
	}
	for _, label := range slices.Concat(from.Endpoints.List, to.Endpoints.List) {
		if label.IsLocalhost() {
			loopbackPorts = append(loopbackPorts, label.Port)
		}
	}
	for _, hosts := range rules.Samples() {
		for _, port := range rules.Ports(hosts, loopbackPorts) {
			n.try(hosts, port)
		}
	}
	c.reportUndecided(budget(*n.steps), "requests")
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
	passedBefore func(variable string) bool
	// steps is what is left for comparing the rules of endpoints.
	steps *int
}

// networkCause is the grounds of both decisions.
type networkCause struct {
	fromAt, toAt      diag.Range
	denial, allowance string
}

func causeOf(was, is Decision) (cause networkCause) {
	if len(was.By) > 0 {
		cause.fromAt, cause.denial = was.By[0], was.Reason
	}
	if len(is.By) > 0 {
		cause.toAt, cause.allowance = is.By[0], is.Reason
	}
	return cause
}

// isNew reports whether a cause comes up for the first time.
func (n networkComparison) isNew(cause networkCause) bool {
	known := n.reported[cause]
	n.reported[cause] = true
	return !known
}

func (n networkComparison) try(hosts hostmatch.Hosts, port uint16) {
	connection := Connect{hosts.String(), port}
	was, is := n.from.Decide(connection), n.to.Decide(connection)
	wasEndpoint := n.from.Network.Endpoint(connection) != nil
	if is.Verdict != Deny && (wasEndpoint || n.to.Network.Endpoint(connection) != nil) && n.compareEndpoint(connection, was, is) {
		return
	}
	direct := is.Verdict > was.Verdict
	if !direct {
		if wasEndpoint && is.Verdict == Allow {
			return
		}
		if !n.throughNames || !hosts.Range.IsValid() || !wasEndpoint && n.from.Network.Deny.Denying(hostmatch.Pattern{Hosts: hosts, Port: port}) == nil ||
			n.to.Decide(ResolvedTo(netip.AddrPortFrom(hosts.Range.Addr(), port))).Verdict == Deny {
			return
		}
	}
	cause := causeOf(was, is)
	if !n.isNew(cause) {
		return
	}
	if direct {
		n.gain(cause.fromAt, cause.toAt, "connect to %s", connection).Witness = Question{Connecting, Path{Text: connection.String()}}
	} else {
		n.gain(cause.fromAt, cause.toAt, "connect to %s, if an allowed name resolves to it", connection)
	}
}
