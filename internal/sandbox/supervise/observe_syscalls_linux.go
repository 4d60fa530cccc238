package supervise

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// takeOverRefusals lets a report name refused system calls, which seccomp would fail without telling anyone.
// It returns the policy's table with those refusals removed, and the rules that send the calls to the supervisor to
// refuse. That is safe because it decides by the arguments in registers, which no other thread can change.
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
			rules = append(rules, trapCall(entry.Name))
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
func (w *worker) refuse(n *notification) error {
	entry, judged := w.refusals[n.number]
	if n.number == unix.SYS_LANDLOCK_CREATE_RULESET && w.hidesLandlock() {
		w.Observe(Attempt{Op: Nest, Process: w.callers.get(int(n.thread)).processID(), Syscall: landlockCall, Refused: true})
		return unix.ENOSYS
	} else if !judged {
		return nil
	}
	outcome := entry.For(n.args)
	if !isRefusal(outcome.Effect) {
		return nil
	}
	op := lists.Either(makesSandbox(entry.Name, n.args[0]), Nest, Call)
	w.Observe(Attempt{Op: op, Process: w.callers.get(int(n.thread)).processID(), Syscall: entry.Name, By: outcome.At, Refused: true})
	return unix.Errno(outcome.Errno)
}

// landlockCall is the first call of any program that uses Landlock.
const landlockCall = "landlock_create_ruleset"

// hidesLandlock reports whether the supervisor, to observe it, answers the call that [closedRoutes] would.
func (s *Supervisor) hidesLandlock() bool {
	return s.Observe != nil && (s.Judges > Nothing || s.Sockets.Any())
}

// makesSandbox reports whether a call makes, enters or mounts in a namespace.
func makesSandbox(call string, firstArg uint64) bool {
	const namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP
	switch call {
	case "clone", "unshare":
		return firstArg&namespaces != 0
	case "setns", "mount", "pivot_root", landlockCall:
		return true
	}
	return false
}
