package supervise

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// processCall acts on the process or thread that an argument names, where 0 is the caller or its group.
// Registers cannot change, so a call that names one of the sandbox's can continue.
type processCall struct {
	name   string
	target int
	// isSignal is true for calls that Landlock restricts from Linux 6.12 on.
	isSignal bool
}

var processCalls = []processCall{
	{"prlimit64", 0, false}, {"setpriority", 1, false}, {"ioprio_set", 1, false},
	{"sched_setaffinity", 0, false}, {"sched_setattr", 0, false}, {"sched_setparam", 0, false}, {"sched_setscheduler", 0, false},
	{"kill", 0, true}, {"tkill", 0, true}, {"tgkill", 0, true}, {"rt_sigqueueinfo", 0, true}, {"rt_tgsigqueueinfo", 0, true},
	// With F_SETOWN, this chooses who gets SIGIO.
	{"fcntl", 2, true},
	// A process that joined the stage's group could signal that as its own.
	{"setpgid", 1, true},
}

// processTraps returns the rules that keep a command without a PID namespace from the host's processes.
// Landlock already keeps it from tracing them and from their memory.
func (s *Supervisor) processTraps() (rules []sysrule.Rule) {
	deny := func(name string, args ...sysrule.ArgCondition) { rules = append(rules, refuseCall(name, "", args...)) }
	landlockScopesSignals := s.landlock.RestrictsSignals()
	s.processCalls = map[uint32]processCall{}
	for _, call := range processCalls {
		entry, exists := s.Policy.Syscalls.Call(call.name)
		if !exists || call.isSignal && landlockScopesSignals {
			continue
		}
		rule := trapCall(call.name, argIsNot(call.target, 0))
		if call.name == "fcntl" {
			rule.Args = append(rule.Args, argIs(1, unix.F_SETOWN))
		}
		s.processCalls[entry.Number], rules = call, append(rules, rule)
	}
	// The other kinds of target are a group, and all of a user's processes.
	const ioprioProcess = 1
	deny("setpriority", argIsNot(0, unix.PRIO_PROCESS))
	deny("ioprio_set", argIsNot(0, ioprioProcess))
	if landlockScopesSignals {
		return rules
	}
	// These name their target in memory, or by a descriptor that could be swapped.
	const fioSetOwn, firstFreeSignal = 0x8901, 35
	deny("fcntl", argIs(1, unix.F_SETOWN_EX))
	deny("ioctl", argIs(1, fioSetOwn))
	deny("ioctl", argIs(1, unix.SIOCSPGRP))
	// With O_ASYNC a terminal signals its foreground group, which can be the stage's. F_SETSIG could make that signal SIGKILL.
	deny("fcntl", argIs(1, unix.F_SETSIG), sysrule.ArgCondition{Index: 2, Min: "1", Max: number(firstFreeSignal - 1), NotEquals: number(uint64(unix.SIGIO))})
	return append(rules, refuseCall("pidfd_send_signal", "ENOSYS"))
}

// judgeProcessCall lets a call continue if its target is in the sandbox.
func (s *Supervisor) judgeProcessCall(call processCall, n *notification) error {
	target := int(int32(n.args[call.target]))
	switch {
	case call.name == "fcntl" && uint32(n.args[1]) != unix.F_SETOWN, target == 0, target == int(n.thread):
		return errContinue
	case call.name == "setpgid" && target != s.stagePID:
		return errContinue // the kernel keeps it to the caller's session
	case target < 0 && (call.name == "kill" || call.name == "fcntl"):
		return s.judgeGroup(-target)
	}
	switch inside, exists := inner.Descends(target, s.stagePID); {
	case inside:
		return errContinue
	case exists:
		return unix.EPERM
	}
	return unix.ESRCH
}

// judgeGroup goes by any one member, since a group lies in one session and the sandbox has its own.
func (s *Supervisor) judgeGroup(group int) error {
	if group == 1 { // which means every process
		return unix.EPERM
	}
	if inside, exists := inner.Descends(group, s.stagePID); inside {
		return errContinue
	} else if exists {
		return unix.EPERM
	}
	members, _ := inner.Descendants(s.stagePID)
	if slices.ContainsFunc(members, func(id int) bool { its, _ := unix.Getpgid(id); return its == group }) {
		return errContinue
	}
	return unix.ESRCH
}
