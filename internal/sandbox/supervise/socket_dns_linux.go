package supervise

import (
	"encoding/binary"
	"net/netip"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/proxy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// dnsSockets let a sandbox in the host's network look names up. Nothing could keep a real UDP socket from the host's
// name servers. So the command is given one of a pair of Unix sockets, which can reach only the other, where the
// gateway's resolver answers. The supervisor emulates the calls in which DNS clients would notice, such as getsockname.
type dnsSockets struct {
	mutex   sync.Mutex
	byInode map[uint64]*dnsSocket
}

type dnsSocket struct {
	family int
	// server is the raw address that the command last named, from which it expects the answer.
	server []byte
}

// imitatesUDP reports whether the command gets [dnsSockets].
func (s *Supervisor) imitatesUDP() bool { return s.Gateway != nil && s.Sockets.IP }

func isDNSCall(op operation) bool {
	return slices.Contains([]operation{opSocket, opBind, opConnect, opSendto, opSetsockopt, opGetsockname, opRecvfrom, opRecvmsg}, op)
}

// dnsTraps returns the rules for the calls that DNS clients make on their sockets, and that are not trapped anyway.
func dnsTraps(f *form) (rules []sysrule.Rule) {
	trap := func(args ...sysrule.ArgCondition) { rules = append(rules, trapCall(f.name, args...)) }
	switch f.op {
	case opSocket:
		trap(argIs(0, unix.AF_INET), socketTypeIs(unix.SOCK_DGRAM))
		trap(argIs(0, unix.AF_INET6), socketTypeIs(unix.SOCK_DGRAM))
	case opSetsockopt:
		trap(argIs(1, unix.SOL_IP))
		trap(argIs(1, unix.SOL_IPV6))
	case opGetsockname:
		trap()
	case opSendto:
		trap(argIsNot(4, 0))
	case opRecvfrom:
		trap(argIs(3, 0), argIsNot(4, 0))
	case opRecvmsg:
		trap(argIs(2, 0))
	}
	return rules
}

// serveDNSSocket serves a call that makes or uses one of the [dnsSockets]. It is safe
// to take a socket for one by mistake, because that only ever fakes a result, and gives no access.
func (w *worker) serveDNSSocket() (served bool, err error) {
	c := &w.call
	if c.op == opSocket {
		asked := socket{family: int(int32(c.args[0])), kind: int(c.args[1] & socketTypeMask)}
		if !asked.isIP() || asked.kind != unix.SOCK_DGRAM {
			return false, nil
		}
		return true, w.makeDNSSocket(asked.family)
	}
	d := &w.dns
	d.mutex.Lock()
	defer d.mutex.Unlock()
	var info unix.Stat_t
	if len(d.byInode) == 0 || unix.Stat(w.descriptorEntry(c.at.dir), &info) != nil || info.Mode&unix.S_IFMT != unix.S_IFSOCK || d.byInode[info.Ino] == nil {
		return false, nil
	}
	s := d.byInode[info.Ino]
	address, isIP := ipAddress(c.data)
	switch c.op {
	case opBind:
		if !isIP || address.Port() != 0 {
			return true, unix.EACCES
		}
	case opConnect, opSendto:
		// musl connects to the loopback to learn whether there is a network.
		if address.Port() != proxy.DNSPort && (c.op == opSendto || !address.Addr().IsLoopback()) {
			return true, unix.ENETUNREACH
		}
		s.server = c.data
		return c.op == opConnect, nil // The kernel ignores the address of a send.
	case opGetsockname:
		own := rawAddress(s.family, map[int]netip.Addr{unix.AF_INET: ipv4Loopback, unix.AF_INET6: netip.IPv6Loopback()}[s.family], 0)
		if err := w.storeAddress(c.args[1], c.args[2], own); err != nil {
			return true, err
		}
		return true, w.store(c.args[2], uint32(len(own)))
	case opRecvfrom:
		// Clients check that an answer comes from their server. The real sender has no address, so the kernel leaves this one in place.
		_ = w.storeAddress(c.args[4], c.args[5], s.server)
		return false, nil
	case opRecvmsg:
		if name := make([]byte, 8); w.caller.read(c.args[1], name) == nil {
			_ = w.storeAddress(binary.NativeEndian.Uint64(name), c.args[1]+8, s.server)
		}
		return false, nil
	}
	return true, nil
}

// storeAddress writes as much of a raw address as the caller has room for, which the socklen_t at roomAt says.
func (w *worker) storeAddress(at, roomAt uint64, address []byte) error {
	room := make([]byte, 4)
	if err := w.caller.read(roomAt, room); err != nil {
		return err
	}
	if address = address[:min(uint32(len(address)), binary.NativeEndian.Uint32(room))]; len(address) == 0 {
		return nil
	}
	if !w.listener.waiting(w.call.id) {
		return unix.ESRCH
	}
	return w.caller.write(at, address)
}

func (w *worker) makeDNSSocket(family int) error {
	kind, protocol := int(int32(w.call.args[1])), int32(w.call.args[2])
	if protocol != 0 && protocol != unix.IPPROTO_UDP {
		return unix.EACCES
	}
	d := &w.dns
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if len(d.byInode) >= w.pool.most {
		return unix.ENOBUFS
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC|kind&unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return err
	}
	w.held = append(w.held, pair[0])
	_ = unix.SetNonblock(pair[1], true)
	resolverEnd := os.NewFile(uintptr(pair[1]), "DNS socket")
	if w.value, err = w.listener.install(w.call.id, pair[0], kind); err != nil {
		_ = resolverEnd.Close()
		return err
	}
	if d.byInode == nil {
		d.byInode = map[uint64]*dnsSocket{}
	}
	inode, resolver := inodeOf(pair[0]), &w.Gateway.Resolver
	d.byInode[inode] = &dnsSocket{family: family}
	go func() {
		resolver.ServeClient(resolverEnd)
		d.mutex.Lock()
		defer d.mutex.Unlock()
		delete(d.byInode, inode)
		_ = resolverEnd.Close()
	}()
	return nil
}
