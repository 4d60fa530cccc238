package systemd

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// commonFamilies are allowed as far as the policy allows them. Any other must be named in a rule for socket.
var commonFamilies = []string{"AF_UNIX", "AF_INET", "AF_INET6", "AF_NETLINK"}

// neverAllowed are the calls that ProtectClock= blocks in any case, and one that serves only emulators of old processors.
var neverAllowed = []string{"adjtimex", "clock_adjtime", "modify_ldt"}

// syscalls always lists what is allowed. systemd skips a name that its libseccomp does not know, which then stays blocked.
func (c *compiler) syscalls() {
	if !c.Syscalls.Filters() {
		return
	}
	s := &c.service
	c.problems.Add(systable.SystemdLauncher.Check(c.Syscalls)...)
	s.paragraph("System calls.")
	s.reset("SystemCallArchitectures", "SystemCallFilter", "SystemCallLog")
	s.add("SystemCallArchitectures=native")
	c.unit.set("AssertArchitecture", strings.Replace(string(c.Syscalls.Arch), "amd64", "x86-64", 1))

	var allowed, logged []string
	var blocked []blockedCall
	written := systable.Places(c.Syscalls.Written)
	for _, call := range c.Syscalls.Calls {
		if effect, blocks := c.wholeEffect(call); blocks {
			blocked = append(blocked, blockedCall{call.Name, errnoWord(effect), slices.Contains(written, call.Outcome.At)})
			continue
		}
		if slices.Contains(neverAllowed, call.Name) {
			blocked = append(blocked, blockedCall{name: call.Name, errno: "EPERM"})
			continue
		}
		allowed = append(allowed, call.Name)
		if call.Ever(func(action sysrule.Action) bool { return action == sysrule.Log }) {
			logged = append(logged, call.Name)
		}
	}
	s.list("SystemCallLog", "", logged)
	if c.readable {
		for _, call := range blocked {
			s.set("SystemCallFilter", "~"+call.String())
		}
		return
	}
	c.allowOnly(allowed, blocked)
}

// allowOnly writes the filter. Version 257 refuses to start if one call is given ENOSYS, so only the whole filter can have
// that error. A call gets an error of its own only if it must, because systemd-analyze counts such a call as allowed.
func (c *compiler) allowOnly(allowed []string, blocked []blockedCall) {
	s, usual := &c.service, commonestErrno(blocked)
	var rest []blockedCall
	for _, call := range blocked {
		switch {
		case call.errno != "ENOSYS":
			rest = append(rest, call)
		case call.name == "clone3" && c.restrictsNamespaces:
			s.comment("RestrictNamespaces= answers clone3 with ENOSYS, on which C libraries use clone.")
			allowed = append(allowed, call.name)
		case call.name == "clone3" || call.written:
			usual = "ENOSYS"
		}
	}
	s.set("SystemCallErrorNumber", usual)
	s.comment("A list of allowed calls starts out with @default, so that is taken out again.")
	s.add("SystemCallFilter=execve", "SystemCallFilter=~@default")
	s.list("SystemCallFilter", "", allowed)
	var unusual []string
	for _, call := range rest {
		if call.errno != usual {
			unusual = append(unusual, call.String())
		}
	}
	s.list("SystemCallFilter", "~", unusual)
}

type blockedCall struct {
	name, errno string
	// written is true if the policy blocks the call, and not the baseline.
	written bool
}

func (b blockedCall) String() string { return b.name + ":" + b.errno }

// errnoWord uses a number for all but the two usual errors, whose names every version knows.
func errnoWord(effect systable.Effect) string {
	if effect.Action == sysrule.Kill {
		return "kill"
	}
	if name := syscalls.ErrnoName(effect.Errno); name == "EPERM" || name == "ENOSYS" {
		return name
	}
	return strconv.Itoa(int(effect.Errno))
}

func commonestErrno(blocked []blockedCall) string {
	commonest, counts := "EPERM", map[string]int{}
	for _, call := range blocked {
		// SystemCallErrorNumber= does not take 0.
		if counts[call.errno]++; call.errno != "0" && counts[call.errno] > counts[commonest] {
			commonest = call.errno
		}
	}
	return commonest
}

// wholeEffect returns the strongest effect of a call that is blocked whatever its arguments.
// For one that is blocked in part, it uses the settings that look at arguments, and reports what they miss.
func (c *compiler) wholeEffect(call systable.Entry) (strongest systable.Effect, blocked bool) {
	if !call.Ever(sysrule.Action.Blocks) {
		return strongest, false
	}
	if !call.Ever(passes) {
		for one := range call.Cases(nil) {
			if one.Action > strongest.Action {
				strongest = one.Effect
			}
		}
		return strongest, true
	}
	for _, reachable := range c.restrictArguments(call) {
		for one := range call.Cases(reachable) {
			if one.Action.Blocks() && !needsTerminal(call, one) {
				c.problems.Add(enforce.SyscallArguments.At(cmp.Or(one.At, c.Syscalls.Default.At), "systemd cannot filter %s by these arguments", call.Name))
			}
		}
	}
	return strongest, false
}

func passes(action sysrule.Action) bool { return !action.Blocks() }

// firstArgument matches where some bits of a call's first argument have a value.
func firstArgument(call systable.Entry, mask, value uint64) systable.ArgRanges {
	width, _ := syscalls.ArgMask(call.Name, 0)
	return systable.ArgRanges{{ArgBits: systable.ArgBits{Mask: mask & width}, Min: value, Max: value}}
}

// restrictArguments writes the setting that narrows a call, if there is one, and returns the arguments that still get through.
func (c *compiler) restrictArguments(call systable.Entry) (reachable []systable.ArgRanges) {
	const everyBit, namespaceFlags = 1<<64 - 1, 0x7e020000
	switch call.Name {
	case "clone":
		c.service.add("RestrictNamespaces=yes")
		c.restrictsNamespaces = true
		return []systable.ArgRanges{firstArgument(call, namespaceFlags, 0)}
	case "personality":
		c.service.reset("Personality")
		c.service.add("LockPersonality=yes")
		return []systable.ArgRanges{firstArgument(call, everyBit, 0)}
	case "socket":
		arch, _ := syscalls.ArchNamed(string(c.Syscalls.Arch))
		var families []string
		for _, name := range c.namedFamilies() {
			number, known := syscalls.Constant(arch, name)
			family := firstArgument(call, everyBit, number)
			if known && slices.ContainsFunc(slices.Collect(call.Cases(family)), func(one systable.Case) bool { return passes(one.Action) }) {
				families, reachable = append(families, name), append(reachable, family)
			}
		}
		c.service.reset("RestrictAddressFamilies")
		c.service.set("RestrictAddressFamilies", cmp.Or(strings.Join(families, " "), "none"))
		return reachable
	}
	return []systable.ArgRanges{nil}
}

func (c *compiler) namedFamilies() []string {
	names := slices.Clone(commonFamilies)
	for _, rule := range c.Syscalls.Written.Rules {
		for _, arg := range rule.Args {
			if name := string(arg.Equals); rule.Name == "socket" && arg.Index == 0 && strings.HasPrefix(name, "AF_") && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// needsTerminal reports whether a case is TIOCSTI or TIOCLINUX. They work only on a controlling terminal, and a service has none.
func needsTerminal(call systable.Entry, one systable.Case) bool {
	return call.Name == "ioctl" && slices.ContainsFunc(one.When, func(r systable.ArgRange) bool {
		return r.Index == 1 && r.Min == r.Max && uint32(r.Mask) == 1<<32-1 && (r.Min == 0x5412 || r.Min == 0x541c)
	})
}
