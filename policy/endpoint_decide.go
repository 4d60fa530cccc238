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

	allow, deny requestmatch.Rules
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
		merged.allow, merged.deny = append(merged.allow, block.allow...), append(merged.deny, block.deny...)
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
			Host: e.Host, TLS: e.UsesTLS(), Credentials: e.Credentials, allow: requestmatch.NewRules(e.Allow), deny: requestmatch.NewRules(e.Deny),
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
	return citing(Allow, "there is an endpoint "+e.Host.Text+", which judges each request", e.Host.At)
}

// Request asks whether the command can make an HTTP request. To a host that is no endpoint, that is whether it can [Connect].
type Request struct {
	Method, Host string
	Port         uint16
	// Path is as on the wire, with its percent-encoding. A query after it is not judged.
	Path string
}

// Connection returns the connection that carries the request.
func (q Request) Connection() Connect { return Connect{q.Host, q.Port} }

func (q Request) decide(r *Resolved) Decision {
	connection, e := q.Connection().decide(r), r.Network.Endpoint(q.Connection())
	if connection.Verdict != Allow || e == nil {
		return connection
	}
	if err := requestmatch.CheckMethod(q.Method); err != nil {
		return citing(Deny, "the method is malformed: "+err.Error(), e.Host.At)
	} else if requestmatch.NeverForwarded(q.Method) {
		return citing(Deny, "no endpoint takes "+q.Method, e.Host.At)
	}
	path, err := requestmatch.ParsePath(q.Path)
	if err != nil {
		return citing(Deny, "an endpoint cannot judge the path: "+err.Error(), e.Host.At)
	}
	if rule := e.deny.Denying(q.Method, path); rule != nil {
		return citing(Deny, fmt.Sprintf("the endpoint's deny has %q", rule.Entry.Text), rule.Entry.At)
	}
	if rule := e.allow.Allowing(q.Method, path); rule != nil {
		return citing(Allow, fmt.Sprintf("the endpoint's allow has %q", rule.Entry.Text), rule.Entry.At)
	}
	if e.limitedBy.Text == "" {
		return citing(Allow, "the endpoint "+e.Host.Text+" has no allow list", e.Host.At)
	}
	to, _ := q.Connection().Pattern()
	if plain := r.DecideWithoutEndpoints(to); plain.Verdict == Allow {
		return plain
	}
	return citing(Deny, "no rule in the allow of the endpoint "+e.limitedBy.Text+" matches it", e.limitedBy.At)
}
