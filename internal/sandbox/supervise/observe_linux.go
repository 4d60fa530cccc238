package supervise

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/sandbox/ask"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// takeOverRefusals returns the policy's table less the refusals that the supervisor is to
// make, since the kernel would tell it of none. It judges them by the arguments
// in registers, which cannot change. The rules send it the calls.
func (s *Supervisor) takeOverRefusals() (left systable.Table, rules []sysrule.Rule) {
	left = s.Policy.Syscalls
	left.Calls = slices.Clone(left.Calls)
	for i, entry := range left.Calls {
		// The stage makes these between the two filters. io_uring is closed whatever the policy says.
		if entry.Name == "sendmsg" || entry.Name == "seccomp" || strings.HasPrefix(entry.Name, "io_uring_") {
			continue
		}
		if tree, changed := withoutRefusals(entry.Tree); changed {
			left.Calls[i].Tree, s.refusals[entry.Number] = tree, entry
			rules = append(rules, sysrule.Rule{Name: entry.Name, Action: sysrule.Notify})
		}
	}
	return left, rules
}

// isRefusal leaves out ENOSYS, which only steers a program to an older call.
func isRefusal(effect systable.Effect) bool {
	return effect.Action == sysrule.Deny && effect.Errno != syscalls.ENOSYS
}

func withoutRefusals(tree *systable.Tree) (_ *systable.Tree, changed bool) {
	copied := *tree
	if changed = tree.Branches == nil && isRefusal(tree.Outcome.Effect); changed {
		copied.Outcome.Effect = systable.Effect{Action: sysrule.Allow}
	}
	copied.Branches = slices.Clone(tree.Branches)
	for i, branch := range tree.Branches {
		if then, differs := withoutRefusals(branch.Then); differs {
			copied.Branches[i].Then, changed = then, true
		}
	}
	return &copied, changed
}

// refuse returns the errno of a call that the policy's filter would have refused, or nil.
func (s *Supervisor) refuse(n *notification) error {
	entry, judged := s.refusals[n.number]
	if !judged {
		return nil
	}
	outcome := entry.For(n.args)
	if !isRefusal(outcome.Effect) {
		return nil
	}
	s.Observe(Attempt{Op: Call, Syscall: entry.Name, Refused: true})
	return unix.Errno(outcome.Errno)
}

func (s *Supervisor) observe(c *call) {
	follows := c.flags&unix.AT_SYMLINK_NOFOLLOW == 0
	switch c.op {
	case opOpen:
		deed := Read
		switch needs, _ := openNeeds(c.flags, false); {
		case c.flags&unix.O_PATH != 0:
			deed = Probe
		case c.flags&unix.O_CREAT != 0 && c.flags&unix.O_EXCL != 0:
			deed = Add
		case c.flags&unix.O_CREAT != 0:
			deed = Create
		case needs&ask.Write != 0:
			deed = Write
		}
		s.observeFile(c, c.at, deed, c.followsLast())
	case opMkdir, opMknod, opSymlink:
		s.observeFile(c, c.at, Add, false)
	case opLink:
		s.observeFile(c, c.at, Read, false)
		s.observeFile(c, c.to, Add, false)
	case opRename:
		s.observeFile(c, c.at, Remove, false)
		s.observeFile(c, c.to, Replace, false)
	case opRemove:
		s.observeFile(c, c.at, Remove, false)
	case opTruncate, opChmod, opChown, opTimes:
		s.observeFile(c, c.at, Write, follows)
	case opAccess, opStat:
		s.observeFile(c, c.at, Probe, follows)
	case opExec:
		s.observeFile(c, c.at, Execute, true)
	case opBind:
		s.observeFile(c, operand{unix.AT_FDCWD, inner.SocketPath(c.text)}, Bind, false)
	case opConnect:
		s.observeConnect(c)
	}
}

func (s *Supervisor) observeFile(c *call, from operand, deed Op, follows bool) {
	if from.path == "" {
		return
	}
	spelled, err := s.absolute(c, from)
	if err != nil {
		return
	}
	attempt := Attempt{Op: deed, Path: spelled, Follows: follows}
	if from == c.to {
		attempt.From, _ = s.absolute(c, c.at)
	}
	p, err := s.locate(c, from, follows)
	if err == nil {
		attempt.Found, attempt.DirFound = p.kind() != 0, true
		p.close()
	}
	if path.IsAbs(attempt.Path) && p.name != "" || err != nil && !errors.Is(err, errContinue) {
		s.Observe(attempt)
	}
}

func (s *Supervisor) observeConnect(c *call) {
	if name := inner.SocketPath(c.text); name != "" {
		s.observeFile(c, operand{unix.AT_FDCWD, name}, Dial, true)
		return
	}
	var address netip.Addr
	switch raw := []byte(c.text); {
	case len(raw) >= unix.SizeofSockaddrInet4 && binary.NativeEndian.Uint16(raw) == unix.AF_INET:
		address = netip.AddrFrom4([4]byte(raw[4:8]))
	case len(raw) >= 24 && binary.NativeEndian.Uint16(raw) == unix.AF_INET6:
		address = netip.AddrFrom16([16]byte(raw[8:24])).Unmap()
	default:
		return
	}
	socket, err := unix.PidfdGetfd(c.caller.pidfd, c.at.dir, 0)
	if err != nil {
		return
	}
	defer unix.Close(socket)
	// Resolvers connect datagram sockets just to learn of routes.
	if kind, _ := unix.GetsockoptInt(socket, unix.SOL_SOCKET, unix.SO_TYPE); kind == unix.SOCK_STREAM {
		s.Observe(Attempt{Op: Connect, Address: netip.AddrPortFrom(address, binary.BigEndian.Uint16([]byte(c.text[2:4])))})
	}
}
