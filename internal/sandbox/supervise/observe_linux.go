package supervise

import (
	"net/netip"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/sandbox/ask"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/syscalls"
	"github.com/cordonc/cordonc/policy"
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

// makesSandbox reports whether a call makes or furnishes a namespace.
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

func (w *worker) observe() {
	c := &w.call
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
		w.observeFile(c.at, deed, c.followsLast())
	case opMkdir, opMknod, opSymlink:
		w.observeFile(c.at, Add, false)
	case opLink:
		w.observeFile(c.at, Read, false)
		w.observeFile(c.to, Add, false)
	case opRename:
		w.observeFile(c.at, Remove, false)
		w.observeFile(c.to, Replace, false)
	case opRemove:
		w.observeFile(c.at, Remove, false)
	case opTruncate, opChmod, opChown, opTimes:
		w.observeFile(c.at, Write, follows)
	case opAccess, opStat:
		w.observeFile(c.at, Probe, follows)
	case opExec:
		w.observeFile(c.at, Execute, true)
	case opBind:
		w.observeFile(operand{unix.AT_FDCWD, inner.SocketPath(c.data)}, Bind, false)
		w.observeAddress(Serve)
	case opConnect:
		w.observeFile(operand{unix.AT_FDCWD, inner.SocketPath(c.data)}, Dial, true)
		w.observeAddress(Connect)
	}
}

func (w *worker) observeFile(from operand, deed Op, follows bool) {
	if from.path == "" {
		return
	}
	spelled, err := w.absolute(from)
	if err != nil || !path.IsAbs(spelled) || paths.Within(spelled, procDir) {
		return
	}
	attempt := Attempt{Op: deed, Process: w.caller.processID(), Path: spelled, Follows: follows}
	if from == w.call.to {
		attempt.From, _ = w.absolute(w.call.at)
	}
	if p, err := w.locate(from, follows); err == nil {
		if p.name == "" || paths.Within(p.path, procDir) {
			return
		}
		attempt.Found, attempt.DirFound = p.exists(), true
		if view := w.look(&p); w.Host != nil && view.Access == policy.NoAccess && view.Rule == nil && (deed != Probe || w.isAbsent(&p, view)) {
			attempt.Found, attempt.DirFound = false, false // as with mounts
		}
	}
	w.Observe(attempt)
}

// absolute returns a path as the call spells it, after the name of the directory that it starts from.
func (w *worker) absolute(from operand) (string, error) {
	if path.IsAbs(from.path) {
		return from.path, nil
	}
	dir, err := w.hold(w.caller.file(from.dir))
	if err != nil {
		return "", err
	}
	start, err := w.nameOf(dir)
	return start + "/" + from.path, err
}

func (w *worker) observeAddress(op Op) {
	address, isIP := ipAddress(w.call.data)
	if !isIP || address.Port() == 0 {
		return
	}
	if _, carried := w.gatewayDestination(); carried && op == Connect {
		return // The gateway tells of it.
	}
	// Resolvers connect datagram sockets just to learn of routes.
	if socket, err := w.socket(); err == nil && socket.kind == unix.SOCK_STREAM {
		w.Observe(Attempt{Op: op, Process: w.caller.processID(), Address: netip.AddrPortFrom(address.Addr().Unmap(), address.Port())})
	}
}

// processID may be out of date if the thread's id has been reused, so it is good only for a report.
func (c *caller) processID() int {
	if c.process == 0 {
		if state, err := c.status(make([]byte, statusSize)); err == nil {
			c.process = int(state.number("Tgid", 0, 10))
		}
	}
	return c.process
}
