package systemd

import (
	"fmt"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// maxBindRules is how many ports SocketBindAllow= takes.
const maxBindRules = 128

// network gives the service either no network or the machine's. systemd's filters ignore a connection's
// direction, and are skipped where BPF is missing, so they are added but never counted as enforcement.
func (c *compiler) network() {
	s, n := &c.service, &c.Network
	ports := slices.Concat(n.ListenPorts, n.LoopbackPorts)
	closed := !c.AllowNetwork && len(ports) == 0
	if closed {
		s.paragraph("No network. The sockets of a socket unit still work.")
	} else {
		s.paragraph("The host's network.")
	}
	s.set("PrivateNetwork", yesNo(closed))
	s.reset("NetworkNamespacePath")
	switch {
	case closed:
		c.problems.Add(enforce.Unproxied(c.Resolved)...)
		c.loopbackOnly()
		return
	case c.AllowNetwork:
		c.problems.Add(enforce.OpenAbstractSockets(c.Resolved, "a unit cannot apply Landlock")...)
	default:
		c.sharePorts(ports)
	}
	c.problems.Add(enforce.Unasked(c.Resolved, "an emitted file cannot ask")...)
}

func (c *compiler) sharePorts(ports []policy.Port) {
	n := &c.Network
	for _, port := range ports {
		c.problems.Add(enforce.HostNetwork.At(port.At, "systemd can open port %d only by giving the service the machine's whole network", port.Number))
	}
	if len(n.Endpoints.List) > 0 {
		c.problems.Add(diag.Warningf(n.Endpoints.List[0].Entry.At, "a unit cannot check requests, or add a credential to them").WithHint("build with --wrap"))
	}
	if len(n.PublishPorts) == 0 && !n.Proxied() {
		c.loopbackOnly()
	}
	// A wrapped command's supervisor binds ports of its own.
	if !c.launch.Wrapped && len(n.ListenPorts) <= maxBindRules {
		c.service.comment("These are enforced only if systemd was built with its BPF framework.")
		c.service.reset("SocketBindAllow")
		c.service.add("SocketBindDeny=any")
		for _, port := range n.ListenPorts {
			c.service.add(fmt.Sprintf("SocketBindAllow=tcp:%d", port.Number))
		}
	}
}

func (c *compiler) loopbackOnly() {
	c.service.reset("IPAddressAllow")
	c.service.add("IPAddressDeny=any", "IPAddressAllow=localhost")
}
