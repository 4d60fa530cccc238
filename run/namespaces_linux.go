package run

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/sandbox/terminal"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/sandbox/supervise"
	"github.com/cordonc/cordonc/policy"
)

// namespaced is the common part of the backends that mount a [enforce.Plan] in new namespaces.
type namespaced struct {
	plan *enforce.Plan
	// copies take the place of some of the plan's steps, once it is finished.
	copies []fileCopy
	// mountsQueues is true if the launcher is to mount [inner.QueueDir].
	mountsQueues bool
}

func (n *namespaced) prepare(s *session) diag.List {
	landlock := inner.KernelLandlock()
	s.spec.PID1, s.spec.Restrict = true, true
	s.spec.RestrictSockets = landlock.RestrictsSockets() && !s.gaps.leavesOpen(enforce.HostSockets) && !s.Trusted
	sockets := socketsInNamespaces(s, landlock)
	judged, warnings := chooseSupervision(s, sockets)
	newPlan := judged.Plan
	if s.spec.RestrictSockets || sockets.Pathname || s.Trusted {
		newPlan = judged.LandlockedPlan
	}
	plan, problems := newPlan(s.Policy)
	if problems.Add(warnings...); !judged.Writes {
		problems = withUnsupervisedGaps(s, problems)
	}
	if watch := supervise.NewWatcher(plan); watch != nil {
		s.lateAttachments = append(s.lateAttachments, &watcher{Watcher: watch})
	}
	problems.Add(systable.ExecLauncher.Check(plan.Syscalls)...)
	s.spec.OpenAbstractSockets = s.gaps.leavesOpen(enforce.AbstractSockets)
	if !landlock.RestrictsAbstractSockets() && !sockets.Abstract && !s.Trusted {
		problems.Add(enforce.OpenAbstractSockets(s.Policy, landlock.Lack("6.12"))...)
	}
	if slices.ContainsFunc(problems, enforce.HostSockets.Matches) && s.noSupervisor() != nil {
		explainGap(problems, enforce.HostSockets, s.noSupervisor().Cause, s.noSupervisor().Remedy+", "+enforce.HostSockets.Remedy)
	}
	s.spec.Sockets = grantedSockets(s.Policy)
	n.plan, s.syscalls = plan, plan.Syscalls
	return problems
}

// grantedSockets returns the host's sockets that the command may connect to.
func grantedSockets(r *policy.Resolved) (sockets []string) {
	for _, grant := range r.Grants {
		if grant.Kind == policy.Socket && r.Decide(policy.Dial(grant.Path)).Verdict == policy.Allow {
			sockets = append(sockets, grant.Path)
		}
	}
	return sockets
}

// finishPlan adds the runner's own mounts, and returns the path at which the sandbox finds the inner stage.
func (n *namespaced) finishPlan(s *session) (stage string, err error) {
	landlock := inner.KernelLandlock()
	nameTerminal(n.plan, s.job.relay)
	standIns, err := showStandIns(s, n.plan)
	if err != nil {
		return "", err
	}
	s.lateAttachments = append(s.lateAttachments, newMountCheck(n.plan))
	if landlock.RestrictsFiles() {
		s.spec.WritableMounts = writableMounts(n.plan)
		if n.mountsQueues = hasStep(n.plan, enforce.Dev, "/dev") && hasQueues(n.plan); n.mountsQueues {
			s.spec.WritableMounts, s.spec.Unguarded = append(s.spec.WritableMounts, inner.QueueDir), append(s.spec.Unguarded, inner.QueueDir)
		}
	}
	if stage, err = provideStage(n.plan, landlock, &s.files); err != nil {
		return "", err
	}
	n.copies = takeCopies(n.plan)
	for _, file := range n.copies {
		s.files.handedOver = append(s.files.handedOver, file.source)
	}
	n.copies = append(n.copies, standIns...)
	return stage, nil
}

// explainGap makes the reports of a gap say what this host lacks.
func explainGap(problems diag.List, gap enforce.Gap, cause, remedy string) {
	for i := range problems {
		if d := &problems[i]; gap.Matches(*d) {
			d.Detail, d.Hint = cause+": "+d.Detail, remedy
		}
	}
}

func hasStep(plan *enforce.Plan, op enforce.Op, path string) bool {
	return slices.ContainsFunc(plan.Steps, func(step enforce.Step) bool { return step.Op == op && step.Path == path })
}

// hasQueues reports whether the kernel has message queues, and the policy says nothing of their directory.
func hasQueues(plan *enforce.Plan) bool {
	view := plan.Look(inner.QueueDir)
	return view.Rule == nil && view.Grant.Kind == policy.FreshDev && unix.Access("/proc/sys/fs/mqueue", unix.F_OK) == nil &&
		!slices.ContainsFunc(plan.Steps, func(step enforce.Step) bool { return paths.Within(step.Path, inner.QueueDir) })
}

// nameTerminal gives the command's terminal a name in the sandbox, where ttyname looks for one.
func nameTerminal(plan *enforce.Plan, relay *terminal.Relay) {
	const console = "/dev/console"
	if relay != nil && hasStep(plan, enforce.Dev, "/dev") && plan.Look(console).Granted == policy.NoAccess {
		plan.Steps = append(plan.Steps, enforce.Step{Op: enforce.BindDevice, Path: console, Source: relay.Inner.Name(), Writable: true, Builtin: true})
	}
}

// provideStage returns the path at which the sandbox finds this program.
func provideStage(plan *enforce.Plan, landlock inner.Landlock, files *launcherFiles) (string, error) {
	const self = "/proc/self/exe"
	showsRoot := hasStep(plan, enforce.Bind, "/")
	if !hasStep(plan, enforce.Proc, "/proc") && !showsRoot {
		if unix.CloseRange(math.MaxInt32, math.MaxInt32, unix.CLOSE_RANGE_CLOEXEC) != nil {
			return "", setupError("do not deny /proc, which shows only the sandbox's own processes",
				"before Linux 5.11, inherited descriptors can be closed only with /proc in the sandbox")
		}
		// With no /proc, a descriptor has no path.
		binary, err := os.Executable()
		plan.Steps = append(plan.Steps, enforce.Step{Op: enforce.Bind, Path: "/.cordonc", Source: binary, Builtin: true})
		return "/.cordonc", err
	}
	binary, err := os.Open(self)
	// A command that became this program, through "#!/proc/self/exe", would lay the
	// file open to being overwritten. Landlock forbids that, unless it lies under the sandbox's root.
	if err == nil && (showsRoot || !landlock.RestrictsFiles()) && (ownedByCaller(self) || unix.Access(self, unix.W_OK) == nil) {
		defer binary.Close()
		binary, err = sealedCopy(binary)
	}
	if err != nil {
		return "", fmt.Errorf("cannot pass this program to the sandbox: %w", err)
	}
	files.handOver(inner.BinaryFD, binary)
	return inner.BinaryPath, nil
}

// sealedCopy returns a copy in memory that nothing can change.
func sealedCopy(file io.Reader) (*os.File, error) {
	fd, err := unix.MemfdCreate("cordonc", unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING)
	if err != nil {
		return nil, err
	}
	sealed := os.NewFile(uintptr(fd), "cordonc")
	if _, err = io.Copy(sealed, file); err == nil {
		_, err = unix.FcntlInt(sealed.Fd(), unix.F_ADD_SEALS, unix.F_SEAL_SEAL|unix.F_SEAL_SHRINK|unix.F_SEAL_GROW|unix.F_SEAL_WRITE)
	}
	if err == nil {
		_, err = sealed.Seek(0, io.SeekStart)
	}
	if err != nil {
		_ = sealed.Close()
		return nil, err
	}
	return sealed, nil
}
