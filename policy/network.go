package policy

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
)

// Port is an entry of loopback_ports or listen_ports.
type Port struct {
	Number uint16
	At     diag.Range
}

// ReachesHosts reports whether the policy's own body allows any host, and so needs certificates.
func (p Policy) ReachesHosts() bool {
	return p.AllowNetwork.Or(false) || len(p.AllowHosts) > 0 || p.AsksForHosts()
}

func (v *validator) network(p Policy) {
	for _, entry := range slices.Concat(p.AllowHosts, p.DenyHosts) {
		if _, err := hostmatch.Parse(entry.Text); err != nil {
			v.Add(diag.Errorf(entry.At, "%q is not a host: %v", entry.Text, err).
				WithHint(`write "example.org", "*.example.org", "192.0.2.1", "192.0.2.0/24" or "[2001:db8::1]", with ":PORT" if only one is meant`))
		}
	}
	for _, port := range slices.Concat(p.LoopbackPorts, p.ListenPorts) {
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

	LoopbackPorts, ListenPorts []Port

	loopbackAt map[uint16]diag.Range
}

// Shared reports whether nothing is filtered, so that the command can have the host's own network.
func (n *Network) Shared() bool { return n.AnyHost && len(n.Deny.List) == 0 }

// Proxied reports whether the command reaches hosts, and only through a proxy.
func (n *Network) Proxied() bool { return !n.Shared() && (n.AnyHost || len(n.Allow.List) > 0) }

func (r *resolver) resolveNetwork() {
	p := r.Policy
	r.Network = Network{
		AnyHost: p.AllowNetwork.Or(false), Allow: hostmatch.NewRules(p.AllowHosts), Deny: hostmatch.NewRules(p.DenyHosts),
		LoopbackPorts: p.LoopbackPorts, ListenPorts: p.ListenPorts, loopbackAt: map[uint16]diag.Range{},
	}
	r.AllowNetwork = r.Network.Shared()
	for _, port := range p.LoopbackPorts {
		r.Network.loopbackAt[port.Number] = port.At
	}
	for _, port := range p.ListenPorts {
		if at, both := r.Network.loopbackAt[port.Number]; both {
			r.diags.Add(diag.Errorf(port.At, "port %d is in both listen_ports and loopback_ports", port.Number).WithRelated(at, "the other entry").
				WithHint("use listen_ports if the command is the server, and loopback_ports if the host is"))
		}
	}
}
