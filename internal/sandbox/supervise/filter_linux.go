package supervise

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// writingFlags are those with which an open can change something.
const writingFlags = unix.O_ACCMODE | unix.O_CREAT | unix.O_TRUNC

// configureStage has the stage send the supervisor its calls, and withhold from the command what it judges.
func (s *Supervisor) configureStage(spec *inner.Spec) {
	var rules []sysrule.Rule
	if s.Observe != nil {
		s.Filter, rules = s.takeOverRefusals()
	}
	rules = append(rules, s.configureSockets(spec)...)
	for i := range forms {
		f := &forms[i]
		if entry, exists := s.Policy.Syscalls.Call(f.name); exists {
			s.forms[entry.Number], rules = f, append(rules, s.traps(f)...)
		}
	}
	if s.Judges > Nothing || s.Sockets.Any() {
		rules = append(rules, closedRoutes(s.hidesLandlock())...)
	}
	if s.Host != nil {
		rules = append(rules, s.configureHost(spec)...)
	} else if s.Judges > Nothing {
		s.unguarded = unguardedDirs(s.Policy)
	}
	s.notifyRules = append(rules, noSecondListener)
	spec.SuperviseWrites, spec.Unguarded, spec.RestrictExecution = s.Judges > Nothing, s.unguarded, s.asks
	spec.KernelReads = s.Judges == Writes
	for _, grant := range s.Policy.Grants {
		// A grant's rights would flow down into an ask block's directory, where nothing could take them back.
		if s.asks && !slices.ContainsFunc(s.Policy.AskRoots, func(root policy.ResolvedGrant) bool { return paths.Within(root.Path, grant.Path) }) {
			spec.Executable = append(spec.Executable, grant.Path)
		}
	}
}

// NotifyFilter compiles [inner.Spec.NotifyFilter]. [Start] leaves that out, so that it can overlap with building the sandbox.
func (s *Supervisor) NotifyFilter() ([]byte, error) {
	table, problems := systable.Stacked(s.Policy.Host.Arch, s.notifyRules...)
	filter, more := seccomp.BPF(table)
	return filter, append(problems, more...).Err()
}

// judges reports whether the supervisor may have to refuse or make calls of a family.
func (s *Supervisor) judges(op operation) bool {
	if s.judgesForSockets(op) {
		return true
	}
	if op >= opStat {
		return false
	}
	switch op {
	case opChroot:
		return s.Judges > Nothing || s.Sockets.Any()
	case opAccess:
		return s.asks || s.Host != nil
	case opExec:
		return s.Judges == Opens
	case opMkdir, opMknod, opSymlink, opLink, opRename, opRemove:
		return s.Judges >= Writes
	}
	return s.Judges > Nothing
}

func number(n uint64) sysrule.Value { return sysrule.Value(strconv.FormatUint(n, 10)) }

func onIoctl(request uint32, action sysrule.Action, errno sysrule.Value) sysrule.Rule {
	return sysrule.Rule{Name: "ioctl", Action: action, Errno: errno, Args: []sysrule.ArgCondition{{Index: 1, Equals: number(uint64(request))}}}
}

// traps returns the rules that send a call to the supervisor, if it has to go there.
func (s *Supervisor) traps(f *form) (rules []sysrule.Rule) {
	rule := sysrule.Rule{Name: f.name, Action: sysrule.Notify}
	flags := strings.IndexByte(f.layout, 'f')
	switch {
	case f.op > opConnect:
		return s.socketTraps(f)
	case s.Observe != nil && f.op != opIoctl:
	case !s.judges(f.op):
		return nil
	case f.op == opIoctl:
		for _, known := range attributeIoctls {
			rules = append(rules, onIoctl(known.request, sysrule.Notify, ""))
		}
		return rules
	case f.op == opAccess && s.Host == nil:
		rule.Args = []sysrule.ArgCondition{{Index: strings.IndexByte(f.layout, 'm'), Mask: number(unix.W_OK), NotEquals: "0"}}
	case f.op == opOpen && s.Judges == Attributes:
		// Only the supervisor can open a terminal that the command has made, which programs do with this flag.
		if flags < 0 {
			return nil
		}
		rule.Args = []sysrule.ArgCondition{{Index: flags, Mask: number(unix.O_NOCTTY | unix.O_CREAT | unix.O_ACCMODE), Equals: number(unix.O_NOCTTY | unix.O_RDWR)}}
	case f.op == opOpen && flags >= 0 && s.Judges == Writes:
		rule.Args = []sysrule.ArgCondition{{Index: flags, Mask: number(writingFlags), NotEquals: "0"}}
	case f.op == opOpen && flags >= 0:
		rule.Args = []sysrule.ArgCondition{{Index: flags, Mask: number(unix.O_PATH), Equals: "0"}}
	}
	return []sysrule.Rule{rule}
}

// noSecondListener keeps the command from answering its own calls. The kernel refuses it a listener only while
// the supervisor's is open, and the command outlives a runner that is killed by a moment.
var noSecondListener = sysrule.Rule{Name: "seccomp", Action: sysrule.Deny, Errno: "EBUSY", Args: []sysrule.ArgCondition{
	{Index: 1, Mask: number(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER), NotEquals: "0"},
}}

// closedRoutes refuses the calls that would get round a judgement by name.
func closedRoutes(observed bool) (rules []sysrule.Rule) {
	// The command's own Landlock rules would not bind the supervisor, so it had better know that it has none.
	for _, name := range []string{"landlock_create_ruleset", "landlock_add_rule", "landlock_restrict_self"} {
		if observed && name == landlockCall {
			rules = append(rules, sysrule.Rule{Name: name, Action: sysrule.Notify})
		} else {
			rules = append(rules, sysrule.Rule{Name: name, Action: sysrule.Deny, Errno: "ENOSYS"})
		}
	}
	// These give a file another name, or none. Landlock forbids the other ways to mount.
	for _, name := range []string{"open_tree", "open_tree_attr", "fsopen", "fspick", "open_by_handle_at"} {
		rules = append(rules, sysrule.Rule{Name: name, Action: sysrule.Deny})
	}
	for _, request := range refusedIoctls {
		rules = append(rules, onIoctl(request, sysrule.Deny, "EOPNOTSUPP"))
	}
	return rules
}

// unguardedDirs returns the sandbox's own file systems that have nothing to protect.
// Landlock's rights pass down to all mounts below, so those count too.
func unguardedDirs(r *policy.Resolved) (dirs []string) {
	guarded := func(g policy.ResolvedGrant) bool {
		return g.Kind != policy.FreshDev && (g.Kind != policy.Tmpfs || g.Origin.Own() || r.Look(g.Path).Access < policy.CanWrite)
	}
	for _, grant := range r.Grants {
		if !slices.ContainsFunc(grantsUnder(r, grant.Path), guarded) {
			dirs = append(dirs, grant.Path)
		}
	}
	return dirs
}

// grantsUnder returns the grants at or under a path in the command's view.
func grantsUnder(r *policy.Resolved, path string) []policy.ResolvedGrant {
	first, _ := slices.BinarySearchFunc(r.Grants, path, func(g policy.ResolvedGrant, path string) int { return paths.Compare(g.Path, path) })
	end := first
	for end < len(r.Grants) && paths.Within(r.Grants[end].Path, path) {
		end++
	}
	return r.Grants[first:end]
}
