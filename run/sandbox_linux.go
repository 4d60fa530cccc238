package run

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/compile/bwrap"
	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/policy"
)

// prepareLinux plans the mounts, which both backends share.
func (s *session) prepareLinux() (launcherFunc, diag.List) {
	landlock := inner.KernelLandlock()
	s.spec.Confine = true
	s.spec.HoldSockets = landlock.HoldsSockets() && !s.leavesOpen(enforce.HostSockets) && !s.Trusted
	newPlan := enforce.NewPlan
	if s.spec.HoldSockets || s.Trusted {
		newPlan = enforce.NewLandlockedPlan
	}
	plan, problems := newPlan(s.Policy)
	problems = s.planSupervision(plan, problems)
	problems.Add(seccomp.Exec.Check(plan.Syscalls)...)
	s.spec.OpenAbstractSockets = s.leavesOpen(enforce.AbstractSockets)
	if !landlock.HoldsAbstractSockets() && !s.Trusted {
		problems.Add(enforce.OpenAbstractSockets(s.Policy, landlock.Lack("6.12"))...)
	}
	blameHost(problems, enforce.HostSockets, landlock.Lack("7.1"), "use Linux 7.1 or later, "+enforce.HostSockets.Remedy)
	for _, grant := range s.Policy.Grants {
		if grant.Kind == policy.Socket && s.Policy.Decide(policy.Dial(grant.Path)).Verdict == policy.Allow {
			s.spec.Sockets = append(s.spec.Sockets, grant.Path)
		}
	}

	return func() (*exec.Cmd, error) {
		s.syscalls = plan.Syscalls
		s.nameTerminal(plan)
		s.mountCheck = newMountCheck(plan)
		if landlock.HoldsExecution() {
			s.spec.WritableMounts = writableMounts(plan)
		}
		stage, err := s.provideStage(plan, landlock)
		switch {
		case err != nil:
			return nil, err
		case s.backend == OCI:
			return s.ociLauncher(plan, stage)
		}
		return s.bwrapLauncher(plan, stage)
	}, problems
}

// blameHost makes the reports of a gap say what this host lacks.
func blameHost(problems diag.List, gap enforce.Gap, cause, remedy string) {
	for i := range problems {
		if d := &problems[i]; gap.Matches(*d) {
			d.Detail, d.Hint = cause+": "+d.Detail, remedy
		}
	}
}

func (s *session) bwrapLauncher(plan *enforce.Plan, stage string) (*exec.Cmd, error) {
	invocation, problems := bwrap.Compile(plan)
	if err := s.judge(problems); err != nil {
		return nil, err
	}
	tool, err := s.findTool("install the bubblewrap package", "bwrap")
	if err != nil {
		return nil, err
	}
	launcher := exec.Command(tool)
	for _, option := range invocation.Options {
		// The control socket does this job. The option also fires when a mere thread
		// of the runner ends, and if it fires during start-up, strands bwrap's child.
		if option.Args[0] != "--die-with-parent" {
			launcher.Args = append(launcher.Args, option.Args...)
		}
	}
	launcher.Args = append(launcher.Args, "--as-pid-1", "--", stage)
	launcher.Env = inner.Environment()
	return launcher, nil
}

func hasStep(plan *enforce.Plan, op enforce.Op, path string) bool {
	return slices.ContainsFunc(plan.Steps, func(step enforce.Step) bool { return step.Op == op && step.Path == path })
}

// nameTerminal gives the command's terminal a name in the sandbox, where ttyname looks for one.
func (s *session) nameTerminal(plan *enforce.Plan) {
	const console = "/dev/console"
	if s.job.relay != nil && hasStep(plan, enforce.Dev, "/dev") && s.Policy.Look(console).Granted == policy.NoAccess {
		plan.Steps = append(plan.Steps, enforce.Step{Op: enforce.BindDevice, Path: console, Source: s.job.relay.Inner.Name(), Writable: true})
	}
}

// provideStage returns the path at which the sandbox finds this program.
func (s *session) provideStage(plan *enforce.Plan, landlock inner.Landlock) (string, error) {
	const self = "/proc/self/exe"
	showsRoot := hasStep(plan, enforce.Bind, "/")
	if !hasStep(plan, enforce.Proc, "/proc") && !showsRoot {
		// With no /proc, a descriptor has no path.
		binary, err := os.Executable()
		plan.Steps = append(plan.Steps, enforce.Step{Op: enforce.Bind, Path: "/.cordonc", Source: binary})
		return "/.cordonc", err
	}
	binary, err := os.Open(self)
	// A command that became this program, through "#!/proc/self/exe", would lay the
	// file open to being overwritten. Landlock forbids that, unless it lies under the sandbox's root.
	if err == nil && (showsRoot || !landlock.HoldsExecution()) && (ownedByCaller(self) || unix.Access(self, unix.W_OK) == nil) {
		defer binary.Close()
		binary, err = sealedCopy(binary)
	}
	if err != nil {
		return "", fmt.Errorf("cannot pass this program to the sandbox: %w", err)
	}
	s.handOver(inner.BinaryFD, binary)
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
	if err != nil {
		_ = sealed.Close()
		return nil, err
	}
	return sealed, nil
}
