package supervise

// Sockets says which uses of sockets a supervisor judges, because no namespace or Landlock rule restricts them.
type Sockets struct {
	// Pathname limits the command to the socket files that the policy names, and those that the sandbox has bound.
	Pathname bool
	// Abstract limits it to the abstract sockets that the sandbox has bound.
	Abstract bool
	// IP is for a sandbox in the host's network namespace. It closes the network, except for the loopback:
	// ProxyPort, HostPorts, and the sandbox's own servers.
	IP bool
	// ProxyPort is where the proxy listens on 127.0.0.1, or 0.
	ProxyPort uint16
	// HostPorts are those of the host's loopback that need no proxy. The policy's deny_hosts still applies.
	HostPorts []uint16
}

// Any reports whether there is anything to judge.
func (s Sockets) Any() bool { return s.Pathname || s.Abstract || s.IP }
