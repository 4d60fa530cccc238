// Package remedy says which change to a policy would allow what was refused. Package run uses it, so it must not import HCL.
package remedy

import (
	"fmt"
	"net/netip"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/base/shquote"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/policy"
)

// Line is an attribute with its entries, which are written as HCL. The zero value means that no line would help.
type Line struct {
	Attribute, Entry string
	// Flags say the same to a shell. Some attributes have none.
	Flags string
}

// syscallsBlock is the Attribute of a line that goes into the allow list of a syscalls block.
const syscallsBlock = "syscalls"

func (l Line) String() string {
	switch l.Attribute {
	case "":
		return ""
	case syscallsBlock:
		return fmt.Sprintf("syscalls { allow = [%s] }", l.Entry)
	}
	return fmt.Sprintf("%s = [%s]", l.Attribute, l.Entry)
}

// Lines are needed together.
type Lines []Line

func (all Lines) String() string { return strings.Join(lists.Map(all, Line.String), " and ") }

// Flags returns the flags that say the same, if every line has some and the policy has no HCL file to take the lines.
func (all Lines) Flags(form gapname.Form) string {
	flags := lists.Map(all, func(l Line) string { return l.Flags })
	if form == gapname.GivenInHCL || form == gapname.GivenInGo || slices.Contains(flags, "") {
		return ""
	}
	return strings.Join(flags, " ")
}

// OrFlags returns the lines, and any [Lines.Flags] as the other choice.
func (all Lines) OrFlags(form gapname.Form) string {
	if flags := all.Flags(form); flags != "" {
		return all.String() + ", or pass " + flags
	}
	return all.String()
}

// flag returns a flag with its value, quoted for a shell. A "~" needs no quotes, since cordonc expands it as the shell does.
func flag(name, value string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@~"
	if strings.Trim(value, plain) != "" {
		value = shquote.Word(value)
	}
	return "--" + name + " " + value
}

// Connection returns the line that lists a host.
func Connection(to policy.Connect) Line {
	if isLocalhost(to) {
		return Line{Attribute: "loopback_ports", Entry: strconv.Itoa(int(to.Port)), Flags: flag("allow-host", policy.Connect{Host: "localhost", Port: to.Port}.String())}
	}
	return Host(to.String())
}

// Host returns the line that adds an entry to allow_hosts.
func Host(entry string) Line {
	return Line{Attribute: "allow_hosts", Entry: strconv.Quote(entry), Flags: flag("allow-host", entry)}
}

// Address returns the line that lets an allowed name have an address that is not public.
func Address(to policy.Connect, address netip.Addr) Line {
	if hostmatch.IsPrivate(address) {
		return Line{Attribute: "private_hosts", Entry: strconv.Quote(to.String())}
	}
	return Connection(policy.Connect{Host: address.String(), Port: to.Port})
}

// Connections returns the lines that allow a connection which no deny matches. A name
// under localhost needs two: one for the name, and one for the address that it stands for.
func Connections(r *policy.Resolved, to policy.Connect) (lines Lines) {
	pattern, _ := to.Pattern()
	if pattern.Name == "" || !pattern.IsLoopback() || pattern.IsLocalhost() {
		return Lines{Connection(to)}
	}
	if !r.Network.AnyHost && r.Network.Allow.Allowing(pattern) == nil {
		lines = append(lines, Connection(to))
	}
	if !slices.ContainsFunc(pattern.Addresses(), func(address netip.Addr) bool {
		return r.Decide(policy.ResolvedTo(netip.AddrPortFrom(address, to.Port))).Verdict == policy.Allow
	}) {
		lines = append(lines, Connection(policy.Connect{Host: "localhost", Port: to.Port}))
	}
	return lines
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

// Granting returns the line that grants paths. quote writes a string as HCL.
func Granting(kind policy.GrantKind, quote func(string) string, names ...string) Line {
	line := Line{Attribute: kind.String(), Entry: strings.Join(lists.Map(names, quote), ", ")}
	if name := map[policy.GrantKind]string{policy.ReadOnly: "ro", policy.ReadWrite: "rw"}[kind]; name != "" {
		line.Flags = strings.Join(lists.Map(names, func(path string) string { return flag(name, path) }), " ")
	}
	return line
}

// broadDirs contain the files of many programs, or many secrets.
const broadDirs = `/etc /etc/ssl /var /var/lib /var/log /var/cache /var/tmp /tmp /opt /srv /run /mnt /media /dev /dev/shm /sys /usr /usr/local
	~/.config ~/.cache ~/.local ~/.local/share ~/.local/state ~/.ssh ~/.gnupg ~/.aws ~/.kube ~/.docker`

// IsBroad reports whether a directory contains too much to be proposed whole.
func IsBroad(dir, home string) bool {
	return paths.Within(home, dir) || path.Dir(dir) == "/home" || slices.Contains(strings.Fields(broadDirs), FromHome(dir, home))
}

// FromHome spells a path from "~", if it lies in the home.
func FromHome(name, home string) string {
	if home != "/" && home != "" && paths.Within(name, home) {
		return paths.Rebase(name, home, "~")
	}
	return name
}
