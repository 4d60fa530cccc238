package run

import (
	"context"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/internal/sandbox/proxy"
	"github.com/cordonc/cordonc/policy"
)

const (
	resolverFile    = "/etc/resolv.conf"
	nameServiceFile = "/etc/nsswitch.conf"
	hostsFile       = "/etc/hosts"
)

// resolverFiles returns the files that bring the command's lookups to the gateway's resolver, by the path that each replaces.
// A client that finds no such file asks 127.0.0.1, where the resolver is. Without a network of the sandbox's own, it is at every address.
func resolverFiles(r *policy.Resolved, ownNetwork bool) map[string]string {
	texts := map[string]string{}
	if text, shown := readSystemFile(r, resolverFile); shown && (ownNetwork || changesQueries(text)) {
		// Without a search line, clients would append the domain of the machine's name.
		texts[resolverFile] = "nameserver " + ipv4Loopback + "\nsearch .\n"
	}
	for path, rewrite := range map[string]func(string) string{
		nameServiceFile: withDNS,
		hostsFile:       func(text string) string { return withoutJudgedNames(text, r) },
	} {
		if text, shown := readSystemFile(r, path); shown {
			if changed := rewrite(text); changed != text {
				texts[path] = changed
			}
		}
	}
	return texts
}

// settings returns the words of a line, less its comment.
func settings(line string) []string {
	line, _, _ = strings.Cut(line, "#")
	return strings.Fields(line)
}

// changesQueries reports whether a resolv.conf has clients ask for other names than they were given, or over TCP.
func changesQueries(text string) bool {
	for line := range strings.Lines(text) {
		if words := settings(line); len(words) > 1 &&
			((words[0] == "search" || words[0] == "domain") && words[1] != "." || slices.Contains(words, "use-vc")) {
			return true
		}
	}
	return false
}

// withDNS returns an nsswitch.conf under which every lookup that the hosts file does not answer goes to DNS.
// Modules for a service of the host's pass a name on when they cannot reach it, so those can stay.
func withDNS(text string) string {
	var changed strings.Builder
	for line := range strings.Lines(text) {
		if sources, isHosts := strings.CutPrefix(strings.TrimSpace(line), "hosts:"); isHosts && !slices.Contains(settings(sources), "dns") {
			line = "hosts: files dns\n"
		}
		changed.WriteString(line)
	}
	return changed.String()
}

// withoutJudgedNames returns a hosts file without the names that the policy speaks of, so that a connection to one
// is judged by that name. The machine's names for itself stay, since servers bind to them.
func withoutJudgedNames(text string, r *policy.Resolved) string {
	hostname, _ := os.Hostname()
	var changed strings.Builder
	for line := range strings.Lines(text) {
		words := settings(line)
		if len(words) < 2 {
			changed.WriteString(line)
			continue
		}
		address, _ := netip.ParseAddr(words[0])
		isOwn := slices.Contains(words[1:], hostname) || slices.Contains(words[1:], "localhost")
		names := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool {
			name, err := hostmatch.ParseHost(word)
			if err != nil || name.Name == "" || name.IsLocalhost() || word == hostname || strings.HasPrefix(word, "ip6-") {
				return false
			}
			switch proxy.DecideName(r, name).Verdict {
			case policy.Allow:
				return !isOwn || !r.Network.AnyHost
			case policy.Ask:
				return !isOwn && !address.IsLoopback()
			}
			return r.Network.Deny.Denying(hostmatch.Pattern{Hosts: name}) != nil
		})
		if len(names) == len(words)-1 {
			changed.WriteString(line)
		} else if len(names) > 0 {
			changed.WriteString(words[0] + " " + strings.Join(names, " ") + "\n")
		}
	}
	return changed.String()
}

// serveNames starts the resolver in the sandbox's network. That takes the rights of the owner of
// its user namespace, which a setuid bwrap keeps from the runner. Clients of the proxy need no resolver.
func (ns *namespace) serveNames() {
	config := net.ListenConfig{Control: ns.Enter}
	conn, err := config.ListenPacket(context.Background(), "udp4", policy.Connect{Host: ipv4Loopback, Port: proxy.DNSPort}.String())
	if err != nil {
		return
	}
	ns.resolverSocket = conn
	go ns.gateway.Serve(conn)
	if raw, err := conn.(syscall.Conn).SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { ns.addAddresses(int(fd)) })
	}
}

// addAddresses gives the loopback a second address of each family. With AI_ADDRCONFIG, glibc finds no host in a family that has only the usual one.
func (ns *namespace) addAddresses(ipv4Socket int) {
	const loopbackIndex = 1
	alias, err := unix.NewIfreq("lo:1")
	if err != nil || alias.SetInet4Addr([]byte{127, 0, 0, 2}) != nil || unix.IoctlIfreq(ipv4Socket, unix.SIOCSIFADDR, alias) != nil {
		return
	}
	ipv6Socket, err := ns.Socket("udp6")
	if err != nil {
		return
	}
	defer unix.Close(ipv6Socket)
	// struct in6_ifreq
	request := struct {
		address             [16]byte
		prefixLength, index uint32
	}{[16]byte{0xfe, 0x80, 15: 1}, 128, loopbackIndex}
	_, _, _ = unix.Syscall(unix.SYS_IOCTL, uintptr(ipv6Socket), unix.SIOCSIFADDR, uintptr(unsafe.Pointer(&request)))
}
