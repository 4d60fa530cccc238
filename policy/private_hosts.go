package policy

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
)

func (v *validator) privateHosts(entries []diag.Name) {
	for _, entry := range entries {
		switch pattern, err := hostmatch.Parse(entry.Text); {
		case err != nil:
			v.Add(diag.Errorf(entry.At, "%q is not a host: %v", entry.Text, err).WithHint(`write "git.example.org", with ":PORT" if only one is meant`))
		case pattern.Below:
			v.Add(diag.Errorf(entry.At, "private_hosts takes exact names, and %q is a wildcard", entry.Text).
				WithHint("list each name, or put the range of their addresses in allow_hosts"))
		case pattern.IsLoopback():
			v.Add(diag.Errorf(entry.At, "private_hosts cannot open the loopback, which %q is", entry.Text).WithHint("use loopback_ports"))
		case pattern.Name == "":
			v.Add(diag.Errorf(entry.At, "private_hosts takes exact names, and %q is not a name", entry.Text).WithHint("put addresses in allow_hosts"))
		}
	}
}

// comparePrivateHosts finds a private address that each name can newly lead to. It does not ask
// whether the name is allowed, since an answer or an entry that depends on the launch can do that.
func comparePrivateHosts(c *comparison) {
	from, to := &c.from.Network, &c.to.Network
	if len(to.Private.List) == 0 {
		return
	}
	rules := hostmatch.Lists{&to.Private, &to.Allow, &to.Deny, &to.Endpoints, &from.Private, &from.Allow, &from.Deny, &from.Endpoints}
	addresses := slices.DeleteFunc(rules.Samples(), func(h hostmatch.Hosts) bool { return !hostmatch.IsPrivate(h.Range.Addr()) })
	var addressPorts []uint16
	for _, address := range addresses {
		addressPorts = append(addressPorts, rules.Ports(address, nil)...)
	}
	addressPorts = lists.Distinct(addressPorts)
	for _, rule := range to.Private.List {
		ports := []uint16{rule.Port}
		if rule.Port == 0 {
			ports = slices.Concat(rules.Ports(rule.Hosts, nil), addressPorts)
			ports = append(ports, hostmatch.OtherPort(ports))
		}
		comparePrivateHost(c, rule, ports, addresses)
	}
}

func comparePrivateHost(c *comparison, rule *hostmatch.Rule, ports []uint16, addresses []hostmatch.Hosts) {
	for _, port := range ports {
		if c.to.Network.Deny.Denying(hostmatch.Pattern{Hosts: rule.Hosts, Port: port}) != nil {
			continue
		}
		connection := Connect{rule.Name, port}
		for _, address := range addresses {
			query := connection.At(address.Range.Addr())
			if was := c.from.Decide(query); was.Verdict != Allow && c.to.Decide(query).Verdict == Allow {
				var deniedAt diag.Range
				if len(was.By) > 0 {
					deniedAt = was.By[0]
				}
				c.gain(deniedAt, rule.Entry.At, "reach %s at a private address, such as %s", connection, address)
				return
			}
		}
	}
}
