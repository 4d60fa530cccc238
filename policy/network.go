package policy

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
)

// Port is an entry of loopback_ports, listen_ports or publish_ports.
type Port struct {
	Number uint16
	At     diag.Range
}

func (v *validator) network(p *Policy) {
	for _, entry := range slices.Concat(p.AllowHosts, p.DenyHosts) {
		if _, err := hostmatch.Parse(entry.Text); err != nil {
			v.Add(diag.Errorf(entry.At, "%q is not a host: %v", entry.Text, err).
				WithHint(`write "example.org", "*.example.org", "192.0.2.1", "192.0.2.0/24" or "[2001:db8::1]", with ":PORT" if only one is meant`))
		}
	}
	for _, endpoint := range p.Endpoints {
		v.endpoint(endpoint)
	}
	v.privateHosts(p.PrivateHosts)
	for _, port := range slices.Concat(p.LoopbackPorts, p.ListenPorts, p.PublishPorts) {
		if port.Number == 0 {
			v.Add(diag.Errorf(port.At, "a port is a number from 1 to 65535"))
		}
	}
}

// Network is what a resolved policy says of hosts and ports.
type Network struct {
	// AnyHost is allow_network: every host that Deny does not match is allowed.
	AnyHost     bool
	Allow, Deny hostmatch.Rules
	// Endpoints has the label of each of the policy's endpoint blocks, in their order. [Network.Endpoint] merges them.
	Endpoints hostmatch.Rules

	// Private is private_hosts.
	Private hostmatch.Rules

	// ListenPorts are all that the host can connect to, so they include PublishPorts.
	LoopbackPorts, ListenPorts, PublishPorts []Port

	loopbackAt map[uint16]diag.Range
	blocksAt   map[hostmatch.Pattern][]*ResolvedEndpoint
}

// Shared reports whether nothing is filtered, so that the command can have the host's own network.
func (n *Network) Shared() bool { return n.AnyHost && len(n.Deny.List)+len(n.Endpoints.List) == 0 }

// Proxied reports whether the command reaches hosts, and only through a proxy.
func (n *Network) Proxied() bool {
	return !n.Shared() && (n.AnyHost || len(n.Allow.List)+len(n.Endpoints.List) > 0)
}

// Publishes reports whether other machines may connect to a port of the command's.
func (n *Network) Publishes(port uint16) bool {
	return slices.ContainsFunc(n.PublishPorts, func(p Port) bool { return p.Number == port })
}

// ListenAttribute returns the name of the attribute that opens one of ListenPorts.
func (n *Network) ListenAttribute(port uint16) string {
	return lists.Either(n.Publishes(port), "publish_ports", "listen_ports")
}

func (r *resolver) resolveNetwork() {
	p := r.Policy
	r.Network = Network{
		AnyHost: p.AllowNetwork.Or(false), Allow: hostmatch.NewRules(p.AllowHosts), Deny: hostmatch.NewRules(p.DenyHosts),
		LoopbackPorts: p.LoopbackPorts, PublishPorts: p.PublishPorts, loopbackAt: map[uint16]diag.Range{},
		ListenPorts: lists.DistinctBy(slices.Concat(p.PublishPorts, p.ListenPorts), func(port Port) uint16 { return port.Number }),
		Private:     hostmatch.NewRules(p.PrivateHosts),
	}
	r.resolveEndpoints()
	r.AllowNetwork = r.Network.Shared()
	for _, port := range p.LoopbackPorts {
		r.Network.loopbackAt[port.Number] = port.At
	}
	for _, port := range r.Network.ListenPorts {
		if at, both := r.Network.loopbackAt[port.Number]; both {
			attribute := r.Network.ListenAttribute(port.Number)
			r.diags.Add(diag.Errorf(port.At, "port %d is in both %s and loopback_ports", port.Number, attribute).WithRelated(at, "the other entry").
				WithHint("use %s if the command is the server, and loopback_ports if the host is", attribute))
		}
	}
}

// Connect asks whether the command can open a TCP connection to a name or
// address, in any spelling. The loopback is the host's, not the sandbox's own.
// A name is not looked up: [Connect.At] judges each address that it turns out to have.
// A connection to an endpoint is allowed, but only for the requests that pass: see [Network.Endpoint].
type Connect struct {
	Host string
	Port uint16
}

// ResolvedTo asks whether a connection to an allowed name may go on to one of the name's addresses.
type ResolvedTo netip.AddrPort

// At is [ResolvedTo] for this connection's name in particular, which private_hosts or an endpoint may have.
func (c Connect) At(address netip.Addr) Query { return connectAt{c, address} }

type connectAt struct {
	Connect
	address netip.Addr
}

func (c connectAt) decide(r *Resolved) Decision {
	to, _ := c.Pattern()
	return r.decideAddress(to.Hosts, netip.AddrPortFrom(c.address, c.Port))
}

// ParseConnect reads HOST:PORT, and gives the host its one spelling.
func ParseConnect(text string) (Connect, error) {
	pattern, err := hostmatch.Parse(text)
	switch {
	case err != nil:
	case pattern.Below || pattern.Name == "" && !pattern.Range.IsSingleIP():
		err = errors.New("it is more than one host")
	case pattern.Port == 0:
		err = errors.New("it has no port")
	default:
		return Connect{pattern.Hosts.String(), pattern.Port}, nil
	}
	return Connect{}, fmt.Errorf("%q is not HOST:PORT: %w", text, err)
}

func (c Connect) String() string { return net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))) }

// Pattern returns the pattern that matches this connection and no other.
func (c Connect) Pattern() (hostmatch.Pattern, error) {
	hosts, err := hostmatch.ParseHost(c.Host)
	if err == nil && c.Port == 0 {
		err = errors.New("it has no port")
	}
	return hostmatch.Pattern{Hosts: hosts, Port: c.Port}, err
}

func (c Connect) decide(r *Resolved) Decision {
	to, err := c.Pattern()
	if err != nil {
		return Decision{Verdict: Deny, Reason: "the host is malformed: " + err.Error()}
	}
	decision := r.decideHost(to)
	if decision.Verdict != Allow || to.Name == "" {
		return decision
	}
	var refusal Decision
	for _, address := range to.Addresses() {
		if refusal = r.decideAddress(to.Hosts, netip.AddrPortFrom(address, to.Port)); refusal.Verdict == Allow {
			return decision
		}
	}
	if refusal.Reason != "" {
		return refusal
	}
	return decision
}

func (a ResolvedTo) decide(r *Resolved) Decision {
	return r.decideAddress(hostmatch.Hosts{}, netip.AddrPort(a))
}

func (r *Resolved) decideAddress(name hostmatch.Hosts, address netip.AddrPort) Decision {
	if decision, decided := r.decideEndpointAddress(name, address); decided {
		return decision
	}
	to := hostmatch.Pattern{Hosts: hostmatch.OneAddress(address.Addr()), Port: address.Port()}
	private := r.Network.Private.Covering(hostmatch.Pattern{Hosts: name, Port: to.Port})
	switch decision := r.DecideWithoutEndpoints(to); {
	case decision.Verdict == Allow || r.Network.Deny.Denying(to) != nil:
		return decision
	case private != nil && hostmatch.IsPrivate(to.Range.Addr()):
		return citing(Allow, "private_hosts has "+private.Entry.Text, private.Entry.At)
	case hostmatch.IsInternal(to.Range.Addr()):
		return Decision{Verdict: Deny, Reason: fmt.Sprintf("it resolves to %s, which is not a public address and is not listed", to.Hosts)}
	}
	return Decision{Verdict: Allow, Reason: to.Hosts.String() + " is a public address"}
}

func (r *Resolved) decideHost(to hostmatch.Pattern) Decision {
	if blocks := r.Network.blocksCovering(to); len(blocks) > 0 && r.Network.Deny.Denying(to) == nil {
		return blocks[0].allowsConnection()
	}
	return r.DecideWithoutEndpoints(to)
}

// DecideWithoutEndpoints says what the other entries make of all the hosts of a pattern. Where they allow an endpoint's host, its allow limits nothing.
func (r *Resolved) DecideWithoutEndpoints(to hostmatch.Pattern) Decision {
	n := &r.Network
	if rule := n.Deny.Denying(to); rule != nil {
		return citing(Deny, "deny_hosts has "+rule.Entry.Text, rule.Entry.At)
	}
	if at, listed := n.loopbackAt[to.Port]; listed && to.IsLocalhost() {
		return citing(Allow, fmt.Sprintf("loopback_ports has %d", to.Port), at)
	}
	switch rule := n.Allow.Allowing(to); {
	case n.AnyHost:
		return citing(Allow, "allow_network is true", r.Policy.AllowNetwork.At)
	case rule != nil:
		return citing(Allow, "allow_hosts has "+rule.Entry.Text, rule.Entry.At)
	case r.Policy.AsksForHosts():
		return citing(Ask, "no entry has it, and there is an ask block", r.Policy.Ask.Block.At)
	case len(n.Allow.List)+len(n.Endpoints.List)+len(n.LoopbackPorts) == 0:
		return citing(Deny, "the network is closed", r.Policy.AllowNetwork.At)
	case to.IsLocalhost():
		return Decision{Verdict: Deny, Reason: fmt.Sprintf("loopback_ports does not have %d", to.Port)}
	}
	return Decision{Verdict: Deny, Reason: "allow_hosts does not have it"}
}
