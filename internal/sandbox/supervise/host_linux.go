package supervise

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/sandbox/ask"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// Host describes a sandbox without namespaces. Landlock keeps its command to the grants, and the supervisor does the rest of their work.
type Host struct {
	// Scratch is the command's private directory, if it has one.
	Scratch string
	// SharedMemory is the directory in it that stands in for /dev/shm, if there is one.
	SharedMemory string
	// StandIns has, for a read-only file, the text that is read in its place. It needs the scope [Opens].
	StandIns map[string]string
	// Streams are the command's standard streams and terminal, which it may open again. They must be open during [Start].
	Streams []*os.File
}

// stream is a file that the command was given, and what it may do with it.
type stream struct {
	fileInfo
	access ask.Needs
}

// sharedDevices are those of a minimal /dev that give nothing of the host's away.
var sharedDevices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts/ptmx"}

// ScopeOnHost returns what has to be judged for a policy that has no mounts. Landlock cannot take back part of what it grants.
func ScopeOnHost(r *policy.Resolved) Scope {
	coversHost := func(g policy.ResolvedGrant) bool {
		above := r.Above(g.Path)
		return g.Source == "" && g.Kind != policy.FreshProc && above != nil && above.Source != ""
	}
	hidesInProc := func(rule *policy.Rule) bool {
		return rule.Effect == policy.EffectDeny && rule.IsLiteral() && paths.Within(rule.Anchor, procDir)
	}
	guardsSettings := func(rule *policy.Rule) bool {
		if !rule.Reserved || rule.Floats {
			return false
		}
		view := r.Look(rule.Anchor)
		return view.Source != "" && view.Granted == policy.CanWrite
	}
	switch withheld := r.Withheld(); {
	case withheld == policy.CanRead, len(r.AskRoots) > 0, slices.ContainsFunc(r.Grants, coversHost), slices.ContainsFunc(r.Rules, hidesInProc):
		return Opens
	case len(r.Policy.CredentialVariables()) > 0:
		return Opens // or /proc would show a secret that is among the runner's arguments
	case withheld == policy.CanWrite, slices.ContainsFunc(r.Rules, guardsSettings):
		return Writes
	}
	return Attributes
}

// configureHost says in the spec what Landlock is to grant, and returns the rules for what namespaces would enforce.
func (s *Supervisor) configureHost(spec *inner.Spec) []sysrule.Rule {
	var own []string
	if s.Host.Scratch != "" {
		own = append(own, s.Host.Scratch)
	}
	for _, device := range sharedDevices {
		if s.Policy.Look(device).Access == policy.CanWrite && !paths.IsLink(device) {
			own = append(own, device)
		}
	}
	spec.Readable, s.unguarded = slices.Clone(own), own
	for _, grant := range s.Policy.Grants {
		access := s.Policy.Look(grant.Path).Access
		switch {
		case grant.Kind == policy.FreshProc:
		case grant.Source == "", grant.Asks, grant.Kind == policy.Socket:
			continue
		case access == policy.CanWrite && s.Judges == Attributes:
			s.unguarded = append(s.unguarded, grant.Path)
		}
		// An exception can open part of a grant that is denied, and the supervisor cannot execute a file for the command, so Landlock has to allow it.
		if access > policy.NoAccess || s.Judges == Opens && !s.Policy.HostCursor(grant.Path).Sealed() {
			spec.Readable = append(spec.Readable, grant.Path)
		}
	}
	spec.OnHost, spec.Unguarded = true, s.unguarded

	for _, file := range s.Host.Streams {
		if conn, err := file.SyscallConn(); err == nil {
			_ = conn.Control(func(fd uintptr) {
				info, _ := new(worker).stat(int(fd), "")
				s.streams = append(s.streams, stream{info, heldAccess(int(fd))})
			})
		}
	}
	rules := slices.Concat(s.closedOnHost(), s.processTraps(), []sysrule.Rule{onIoctl(unix.TIOCGPTPEER, sysrule.Notify, "")})
	if s.Judges == Attributes && s.Host.SharedMemory != "" {
		for _, f := range s.forms {
			rules = append(rules, sharedMemoryTraps(f)...)
		}
	}
	return rules
}

// closedOnHost refuses, whatever the policy's filter says, what only a namespace could make private, and what Landlock misses.
func (s *Supervisor) closedOnHost() (rules []sysrule.Rule) {
	for _, name := range []string{
		"msgget", "msgsnd", "msgrcv", "msgctl", "semget", "semop", "semtimedop", "semctl", "shmget", "shmat", "shmctl",
		"mq_open", "mq_unlink", "@keyring", "io_uring_setup", "io_uring_enter", "io_uring_register",
	} {
		rules = append(rules, refuseCall(name, "ENOSYS"))
	}
	if s.Judges == Opens {
		return rules
	}
	// Landlock does not judge an open that is for neither reading nor writing, nor before Linux 6.2 one that only truncates.
	for name, flags := range map[string]int{"open": 1, "openat": 2} {
		refuse := func(mask, value uint64) {
			rules = append(rules, refuseCall(name, "EACCES", sysrule.ArgCondition{Index: flags, Mask: number(mask | unix.O_PATH), Equals: number(value)}))
		}
		if refuse(unix.O_ACCMODE, unix.O_ACCMODE); s.Judges == Attributes && !s.landlock.RestrictsTruncation() {
			refuse(unix.O_ACCMODE|unix.O_TRUNC, unix.O_RDONLY|unix.O_TRUNC)
		}
	}
	// This one has its flags where a filter cannot read them.
	return append(rules, refuseCall("openat2", "ENOSYS"))
}

// onHost narrows a view to what the command may do with the host's own file at the place.
func (w *worker) onHost(view policy.View, p *place) policy.View {
	_, entry := inner.ProcessEntry(p.path)
	isDevice := p.kind == unix.S_IFCHR || p.kind == unix.S_IFBLK
	switch {
	case w.Host.Scratch != "" && paths.Within(p.path, w.Host.Scratch):
		return policy.View{Path: p.path, Access: policy.CanWrite, Granted: policy.CanWrite}
	case view.Grant == nil, view.Private():
		return policy.View{Path: p.path}
	case view.Grant.Kind == policy.FreshProc:
		if entry != "comm" {
			view.Access = min(view.Access, policy.CanRead)
		}
	case view.Grant.Kind == policy.FreshDev:
		if !slices.Contains(sharedDevices, p.path) && !w.isOwnTerminal(p) {
			view.Access = policy.NoAccess
		}
	case isDevice && view.Grant.Kind != policy.Device:
		view.Access = policy.NoAccess
	}
	return view
}

// isAbsent reports whether mounts would not show the file at all. Programs pass over such a file, but stop at a forbidden one.
func (w *worker) isAbsent(p *place, view policy.View) bool {
	return w.Host != nil && p.mount != nil && view.Access == policy.NoAccess && view.Rule == nil && view.Grant == nil && !leadsToGrant(w.Policy, p.path)
}

// accessOnHost serves access(2) for a file that no ask block covers. Landlock would answer for a file as if there were no sandbox.
func (w *worker) accessOnHost(p *place, view policy.View) error {
	switch mode := w.call.mode; {
	case w.isAbsent(p, view):
		return unix.ENOENT
	case p.mount == nil:
	case mode&unix.W_OK != 0 && view.Access < policy.CanWrite, mode&unix.R_OK != 0 && view.Access == policy.NoAccess:
		return refusal(view)
	}
	return errContinue
}

// pinsGrant reports whether a name is a grant in a directory that the command cannot change, where a mount point would be.
func (w *worker) pinsGrant(path string) bool {
	grants := grantsUnder(w.Policy, path)
	if len(grants) == 0 || grants[0].Path != path || grants[0].Source == "" {
		return false
	}
	above := w.Policy.Above(path)
	return above == nil || !above.ChangesHost()
}

// streamAccess returns what the command was given the file for, if it is one of its streams.
func (w *worker) streamAccess(file fileInfo) (access ask.Needs) {
	for _, given := range w.streams {
		if given.sameFile(file) {
			access |= given.access
		}
	}
	return access
}

// mayChangeAttributesOnHost judges the files that are the sandbox's own where it has mounts. The rest are left to their names.
func (w *worker) mayChangeAttributesOnHost(p *place) (judged bool, err error) {
	switch isDevice := p.kind == unix.S_IFCHR || p.kind == unix.S_IFBLK; {
	case p.mount == nil && (w.isAnonymous(p) || p.kind == unix.S_IFREG && w.streamAccess(p.fileInfo)&ask.Write != 0):
		return true, nil
	case p.mount == nil:
		return true, unix.EACCES
	case isDevice && !w.isOwnTerminal(p) && (w.call.op != opTimes || w.call.times != nil):
		return true, unix.EPERM
	}
	return false, nil
}

func (s *Supervisor) hasStandIn(path string) bool {
	if s.Host == nil {
		return false
	}
	_, found := s.Host.StandIns[path]
	return found
}

// openStandIn opens a file in memory that contains the text, read-only.
func (w *worker) openStandIn(text string) (int, error) {
	file, err := w.hold(unix.MemfdCreate("cordonc", unix.MFD_CLOEXEC))
	if err != nil {
		return -1, err
	}
	if _, err := unix.Write(file, []byte(text)); err != nil {
		return -1, err
	}
	return w.reopen(file, unix.O_RDONLY)
}
