package supervise

import (
	"crypto/rand"
	"encoding/binary"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// socketTypeMask leaves out SOCK_NONBLOCK and SOCK_CLOEXEC.
const socketTypeMask = 0xf

// socketState is the part of a [Supervisor] that is about sockets.
type socketState struct {
	// hasOwnMounts is true if the sandbox's tmpfs are out of the host's reach.
	hasOwnMounts bool
	// judgesSends is true if the command has datagram sockets that Landlock does not restrict.
	// listenerKey is then a random number that exempts one sendmsg from the filter: the stage's, which hands over the listener.
	judgesSends bool
	listenerKey uint64
	// notesServers is true if the gateway carries connections to the loopback, where the sandbox's own servers come first.
	notesServers bool
	// keepsSockets is true if the command's sockets can only be had from kept.
	keepsSockets bool
	kept         keptSockets
	own          ownSockets
	dns          dnsSockets
	signingKey   string
}

// configureSockets settles what is judged, and returns the rules for the calls that are refused outright.
func (s *Supervisor) configureSockets(spec *inner.Spec) (rules []sysrule.Rule) {
	if s.notesServers = s.Gateway != nil && mayAllowLoopback(&s.Policy.Network); !s.Sockets.Any() {
		return nil
	}
	s.hasOwnMounts, s.signingKey = spec.PID1, rand.Text()
	if s.keepsSockets = !copiesDescriptors(); s.keepsSockets {
		// Then no send can be made for the command, so it gets no socket that sends to an address.
		for _, kind := range []uint64{unix.SOCK_DGRAM, unix.SOCK_RAW} {
			rules = append(rules, refuseCall("socket", "EACCES", argIs(0, unix.AF_UNIX), socketTypeIs(kind)))
		}
	} else if s.judgesSends = s.Sockets.Pathname || s.Sockets.Abstract; s.judgesSends {
		_ = binary.Read(rand.Reader, binary.NativeEndian, &spec.ListenerKey) // which never fails
		s.listenerKey = spec.ListenerKey
	}
	// The command's Landlock rules do not apply to a call that the supervisor makes for it, so the supervisor has to repeat them.
	s.Sockets.Pathname = s.Sockets.Pathname || spec.RestrictSockets
	s.Sockets.Abstract = s.Sockets.Abstract || s.landlock.RestrictsAbstractSockets() && !spec.OpenAbstractSockets
	if s.Sockets.IP {
		rules = append(rules, closedNetwork(s.imitatesUDP())...)
	}
	return rules
}

func argIs(index int, value uint64) sysrule.ArgCondition {
	return sysrule.ArgCondition{Index: index, Equals: number(value)}
}

func argIsNot(index int, value uint64) sysrule.ArgCondition {
	return sysrule.ArgCondition{Index: index, NotEquals: number(value)}
}

func socketTypeIs(kind uint64) sysrule.ArgCondition {
	return sysrule.ArgCondition{Index: 1, Mask: number(socketTypeMask), Equals: number(kind)}
}

func socketTypeIsNot(kind uint64) sysrule.ArgCondition {
	return sysrule.ArgCondition{Index: 1, Mask: number(socketTypeMask), NotEquals: number(kind)}
}

// trapCall returns the rule that sends a call to the supervisor.
func trapCall(name string, args ...sysrule.ArgCondition) sysrule.Rule {
	return sysrule.Rule{Name: name, Action: sysrule.Notify, Args: args}
}

func refuseCall(name string, errno sysrule.Value, args ...sysrule.ArgCondition) sysrule.Rule {
	return sysrule.Rule{Name: name, Action: sysrule.Deny, Errno: errno, Args: args}
}

// closedNetwork leaves the command Unix sockets and plain TCP, which reaches nothing without connect or listen.
// With imitatesUDP, a call for a UDP socket is left to the supervisor.
func closedNetwork(imitatesUDP bool) []sysrule.Rule {
	rules := []sysrule.Rule{
		refuseCall("socket", "EAFNOSUPPORT", argIsNot(0, unix.AF_UNIX), argIsNot(0, unix.AF_INET), argIsNot(0, unix.AF_INET6)),
		refuseCall("socketpair", "EAFNOSUPPORT", argIsNot(0, unix.AF_UNIX)),
	}
	for _, family := range []uint64{unix.AF_INET, unix.AF_INET6} {
		otherKind := []sysrule.ArgCondition{argIs(0, family), socketTypeIsNot(unix.SOCK_STREAM)}
		if imitatesUDP {
			otherKind = append(otherKind, socketTypeIsNot(unix.SOCK_DGRAM))
		}
		rules = append(rules,
			refuseCall("socket", "EACCES", otherKind...),
			refuseCall("socket", "EPROTONOSUPPORT", argIs(0, family), socketTypeIs(unix.SOCK_STREAM), argIsNot(2, 0), argIsNot(2, unix.IPPROTO_TCP)))
	}
	// With TCP Fast Open a send makes the connection, and no connect would be checked.
	for _, send := range []struct {
		name  string
		flags int
	}{{"sendto", 3}, {"sendmsg", 2}, {"sendmmsg", 3}} {
		rules = append(rules, refuseCall(send.name, "EOPNOTSUPP", sysrule.ArgCondition{Index: send.flags, Mask: number(unix.MSG_FASTOPEN), NotEquals: "0"}))
	}
	// These would send a packet for the loopback elsewhere, or undo what keeps others from a server.
	for _, option := range [][2]uint64{
		{unix.SOL_SOCKET, unix.SO_BINDTODEVICE}, {unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX},
		{unix.SOL_IP, unix.IP_OPTIONS}, {unix.SOL_IPV6, unix.IPV6_RTHDR}, {unix.SOL_IPV6, unix.IPV6_2292PKTOPTIONS},
		{unix.SOL_TCP, unix.TCP_FASTOPEN_CONNECT}, {unix.SOL_TCP, unix.TCP_MD5SIG}, {unix.SOL_TCP, unix.TCP_MD5SIG_EXT},
	} {
		rules = append(rules, refuseCall("setsockopt", "ENOPROTOOPT", argIs(1, option[0]), argIs(2, option[1])))
	}
	return rules
}

// steadiesPaths reports whether the supervisor makes every link and rename, even where nothing is protected.
// Without mounts nothing else keeps a path from leading elsewhere while the stage binds a socket to it.
func (s *Supervisor) steadiesPaths() bool { return s.Host != nil && s.Sockets.Pathname }

// judgesForSockets reports whether calls of a family are served for the sake of [Config.Sockets].
func (s *Supervisor) judgesForSockets(op operation) bool {
	switch op {
	case opConnect:
		return s.Sockets.Any() || s.Gateway != nil
	case opBind:
		return s.Sockets.Any()
	case opLink, opRename:
		// Or the command could rename a socket of the host to the name of one that it has just bound, and have it count as its own.
		return s.Sockets.Pathname
	case opSymlink:
		return s.steadiesPaths()
	case opListen:
		return s.Sockets.IP || s.keepsSockets || s.notesServers
	case opSendto, opSendmsg, opSendmmsg:
		return s.judgesSends
	case opSocket, opSocketpair:
		return s.keepsSockets
	}
	return false
}

// socketTraps is [Supervisor.traps] for the calls that are never observed.
func (s *Supervisor) socketTraps(f *form) (rules []sysrule.Rule) {
	trap := func(args ...sysrule.ArgCondition) { rules = append(rules, trapCall(f.name, args...)) }
	if s.imitatesUDP() {
		rules = dnsTraps(f)
	}
	switch {
	case !s.judgesForSockets(f.op):
	case f.op == opSendto:
		trap(argIsNot(4, 0))
	case f.op == opSendmsg:
		// The address is in memory, where a filter cannot see it, so sends without one are trapped too.
		trap(argIsNot(3, s.listenerKey))
	case f.op == opSocketpair:
		trap(socketTypeIs(unix.SOCK_DGRAM))
		trap(socketTypeIs(unix.SOCK_RAW))
	default:
		trap()
	}
	return rules
}
