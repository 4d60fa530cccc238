package policy

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/internal/policy/requestmatch"
)

// ResolvedEndpoint is all that the endpoint blocks say of one host and port.
type ResolvedEndpoint struct {
	// Host is the label of the narrowest block.
	Host diag.Name
	TLS  bool
	// Credentials go with every request that is allowed. Of several for one header, the first that the caller has set is sent.
	Credentials []Credential

	// Allow and Deny are for messages. Only a [Request] says what they come to.
	Allow, Deny requestmatch.Rules
	// limitedBy is the label of a block that sets allow. It has no Text if none does.
	limitedBy diag.Name
}

// Endpoint returns the merged endpoint for a connection, or nil. If there is one, the connection must never be
// tunnelled or forwarded as it is, whatever else allows it: each of its requests is put to Decide as a [Request].
// The name localhost and its two addresses count as one host.
func (n *Network) Endpoint(to Connect) *ResolvedEndpoint {
	if len(n.Endpoints.List) == 0 {
		return nil
	}
	pattern, err := to.Pattern()
	if err != nil {
		return nil
	}
	return n.EndpointCovering(pattern)
}

// EndpointCovering merges the blocks that cover all of a pattern. It returns nil if there are none.
func (n *Network) EndpointCovering(pattern hostmatch.Pattern) (merged *ResolvedEndpoint) {
	for _, block := range n.blocksCovering(pattern) {
		if merged == nil {
			merged = &ResolvedEndpoint{Host: block.Host, TLS: block.TLS}
		}
		merged.Allow, merged.Deny = append(merged.Allow, block.Allow...), append(merged.Deny, block.Deny...)
		merged.Credentials, merged.limitedBy = append(merged.Credentials, block.Credentials...), cmp.Or(merged.limitedBy, block.limitedBy)
	}
	return merged
}

func (n *Network) blocksCovering(pattern hostmatch.Pattern) (blocks []*ResolvedEndpoint) {
	if len(n.blocksAt) == 0 {
		return nil
	}
	for hosts := range pattern.Server().Widening() {
		blocks = append(blocks, n.blocksAt[hostmatch.Pattern{Hosts: hosts, Port: pattern.Port}]...)
	}
	return blocks
}

func (r *resolver) resolveEndpoints() {
	if len(r.Policy.Endpoints) == 0 {
		return
	}
	n := &r.Network
	n.blocksAt = map[hostmatch.Pattern][]*ResolvedEndpoint{}
	var labels []diag.Name
	for _, e := range r.Policy.Endpoints {
		labels = append(labels, e.Host)
	}
	n.Endpoints = hostmatch.NewRules(labels)
	for i, e := range r.Policy.Endpoints {
		block := &ResolvedEndpoint{
			Host: e.Host, TLS: e.UsesTLS(), Credentials: e.Credentials, Allow: requestmatch.NewRules(e.Allow), Deny: requestmatch.NewRules(e.Deny),
		}
		if e.LimitsRequests() {
			block.limitedBy = e.Host
		}
		at := hostmatch.Pattern{Hosts: n.Endpoints.List[i].Server(), Port: n.Endpoints.List[i].Port}
		n.blocksAt[at] = append(n.blocksAt[at], block)
	}
	for i, e := range r.Policy.Endpoints {
		blocks := n.blocksCovering(n.Endpoints.List[i].Pattern)
		if other := slices.IndexFunc(blocks, func(b *ResolvedEndpoint) bool { return b.TLS != e.UsesTLS() }); other >= 0 {
			r.diags.Add(diag.Errorf(e.Host.At, "the endpoints for %s disagree on tls", e.Host.Text).WithRelated(blocks[other].Host.At, "the other endpoint"))
			return
		}
	}
}

// decideEndpointAddress judges an address of an allowed name, if an endpoint has a say in that. No other
// name may lead to an address that is an endpoint, and an endpoint for the loopback needs no second entry.
func (r *Resolved) decideEndpointAddress(name hostmatch.Hosts, address netip.AddrPort) (Decision, bool) {
	n, to := &r.Network, hostmatch.Pattern{Hosts: hostmatch.OneAddress(address.Addr()), Port: address.Port()}
	if len(n.blocksAt) == 0 || n.Deny.Denying(to) != nil {
		return Decision{}, false
	}
	if e := n.EndpointCovering(to); e != nil && name.Server() != to.Server() {
		return citing(Deny, fmt.Sprintf("it resolves to the endpoint %s, and would get round its rules", e.Host.Text), e.Host.At), true
	}
	if e := n.EndpointCovering(hostmatch.Pattern{Hosts: name, Port: to.Port}); e != nil && slices.Contains(name.Addresses(), to.Range.Addr()) {
		return e.allowsConnection(), true
	}
	return Decision{}, false
}

func (e *ResolvedEndpoint) allowsConnection() Decision {
	return citing(Allow, "there is an endpoint "+e.Host.Text+", which checks each request", e.Host.At)
}

// LimitsRequests reports whether the hosts of a pattern take only the requests that an endpoint's allow lists.
func (r *Resolved) LimitsRequests(pattern hostmatch.Pattern) bool {
	e := r.Network.EndpointCovering(pattern)
	return e != nil && e.limitedBy.Text != "" && r.DecideWithoutEndpoints(pattern).Verdict != Allow
}
