// Package remedy says which line of policy would allow what was refused. Package run uses it, so it must not import HCL.
package remedy

import (
	"fmt"
	"strconv"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// Line is an attribute with one entry, which is written as HCL. The zero value means that no line would help.
type Line struct{ Attribute, Entry string }

// Syscalls is the Attribute of a line that goes into the allow list of a syscalls block.
const Syscalls = "syscalls"

func (l Line) String() string {
	switch l.Attribute {
	case "":
		return ""
	case Syscalls:
		return fmt.Sprintf("syscalls { allow = [%s] }", l.Entry)
	}
	return fmt.Sprintf("%s = [%s]", l.Attribute, l.Entry)
}

// Connection returns the line that allows a connection which no deny matches.
func Connection(to policy.Connect) Line {
	if isLocalhost(to) {
		return Line{"loopback_ports", strconv.Itoa(int(to.Port))}
	}
	return Line{"allow_hosts", strconv.Quote(to.String())}
}

// WithConnection returns the policy with the entry that [Connection] writes.
func WithConnection(p policy.Policy, to policy.Connect) policy.Policy {
	if isLocalhost(to) {
		return p.WithLoopbackPorts(to.Port)
	}
	return p.WithAllowHosts(to.String())
}

func isLocalhost(to policy.Connect) bool {
	pattern, _ := to.Pattern()
	return pattern.IsLocalhost()
}

// Grant returns the kind of grant that allows an action on a kind of file.
func Grant(action policy.Action, file host.Kind) policy.GrantKind {
	switch {
	case file == host.Device:
		return policy.Device
	case action == policy.Connecting:
		return policy.Socket
	case action == policy.Writing:
		return policy.ReadWrite
	}
	return policy.ReadOnly
}
