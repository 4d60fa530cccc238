package run

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/base/removeall"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/sandbox/supervise"
	"github.com/cordonc/cordonc/policy"
)

// landlockBackend runs the inner stage on the host, with no namespaces. Landlock, seccomp and the supervisor confine the command.
type landlockBackend struct {
	supervisor   supervisor
	sharedMemory string
	standIns     map[string]string
}

func (b *landlockBackend) prepare(s *session) (problems diag.List) {
	if obstacle := s.noSupervisor(); obstacle != nil {
		return diag.List{diag.Errorf(diag.Range{}, "the landlock backend cannot work here, because %s", obstacle.Cause).WithHint("%s", obstacle.Remedy)}
	}
	home := paths.Real(s.Policy.Host.Home)
	hasStandIn := func(g policy.ResolvedGrant) bool {
		return g.Origin == policy.FromBaseline || g.Path == home || g.Path == paths.Real("/tmp") || g.Path == paths.Real("/dev/shm")
	}
	problems = mountGaps(s.Policy, hasStandIn)
	s.Policy = s.Policy.WithoutMounts(hasStandIn)
	s.spec.Dir, s.program.policy = s.Policy.WorkingDir, s.Policy
	b.sharedMemory = planScratch(s, home)
	s.spec.HiddenPrograms = slices.DeleteFunc(inner.Candidates(s.Args[0], s.spec.Env), func(name string) bool {
		name = absolute(name, s.spec.Dir)
		return unix.Access(name, unix.F_OK) != nil || s.program.visible(name)
	})

	landlock := inner.KernelLandlock()
	s.spec.Restrict = true
	s.spec.RestrictSockets = landlock.RestrictsSockets() && !s.Trusted
	s.spec.OpenAbstractSockets = s.Trusted || s.Policy.Network.Shared() && s.gaps.leavesOpen(enforce.AbstractSockets)
	s.spec.Sockets = grantedSockets(s.Policy)

	b.supervisor.onHost = supervise.ScopeOnHost(s.Policy)
	planGateway(s)
	if b.standIns = standInFiles(s); len(b.standIns) > 0 {
		b.supervisor.onHost = supervise.Opens
	}
	s.supervisor, s.judgesWrites = &b.supervisor, b.supervisor.onHost >= supervise.Writes
	// OpenSSL passes over a configuration that is missing, but Node does not start with one that Landlock refuses.
	if b.supervisor.onHost < supervise.Opens && hidesOpenSSLConfig(s) {
		setDefaultEnv(s, "OPENSSL_CONF", os.DevNull)
	}
	return append(problems, systable.ExecLauncher.Check(s.Policy.Syscalls)...)
}

func hidesOpenSSLConfig(s *session) bool {
	return slices.ContainsFunc([]string{"/etc/ssl/openssl.cnf", "/etc/pki/tls/openssl.cnf"}, func(config string) bool {
		_, err := os.Stat(config)
		return err == nil && !s.program.visible(config)
	})
}

// socketsOnHost returns what the supervisor has to judge, for want of a network namespace or of a newer Landlock.
func socketsOnHost(s *session) supervise.Sockets {
	return supervise.Sockets{
		Pathname:  !s.spec.RestrictSockets && !s.Trusted,
		Abstract:  !s.spec.OpenAbstractSockets && !inner.KernelLandlock().RestrictsAbstractSockets(),
		IP:        !s.Policy.Network.Shared(),
		ProxyPort: s.network.proxyPort,
		HostPorts: forwardedPorts(&s.Policy.Network),
	}
}

// mountGaps reports the entries that only a mount can enforce.
func mountGaps(r *policy.Resolved, hasStandIn func(policy.ResolvedGrant) bool) (gaps diag.List) {
	const hint = "use the bwrap backend, on a host that allows user namespaces"
	for _, grant := range r.Grants {
		if grant.Renames() {
			gaps.Add(enforce.MountRename.At(grant.At, "the landlock backend cannot show %s at %s", grant.Source, grant.Path).WithHint(hint))
		} else if grant.Kind == policy.Tmpfs && !hasStandIn(grant) {
			gaps.Add(enforce.TmpfsOnHost.At(grant.At, "tmpfs gives access to the real %s under the landlock backend", grant.Path).WithHint(hint))
		}
	}
	if size := r.Limits.TmpfsSize; size.Value > 0 {
		gaps.Add(enforce.TmpfsSizeLimit.At(size.At, "the landlock backend has no tmpfs to limit"))
	}
	return gaps
}

// planScratch has the stage make what stands in for a private /tmp and home, and names those
// in the environment. It returns what stands in for /dev/shm.
func planScratch(s *session, home string) (sharedMemory string) {
	scratch := filepath.Join(shortTempDir(), s.name)
	standIn := func(dir, name string) string {
		view := s.Policy.Look(dir)
		if !view.Private() || view.Access != policy.CanWrite {
			return ""
		}
		private := filepath.Join(scratch, name)
		s.spec.Scratch, s.spec.ScratchDirs = scratch, append(s.spec.ScratchDirs, private)
		if s.spec.Dir == dir {
			s.spec.Dir = private
		}
		for i, pair := range s.spec.Env {
			if pair == "HOME="+dir || pair == "TMPDIR="+dir || dir == home && pair == "HOME="+s.Policy.Host.Home {
				s.spec.Env[i] = pair[:strings.IndexByte(pair, '=')+1] + private
			}
		}
		return private
	}
	if private := standIn(home, "home"); private != "" {
		s.spec.ScratchLinks = homeLinks(s.Policy, home, private)
	}
	if private := standIn(paths.Real("/tmp"), "tmp"); private != "" {
		setDefaultEnv(s, "TMPDIR", private)
		setDefaultEnv(s, "TMPPREFIX", filepath.Join(private, "zsh"))
		keepToolchainsOutOfTmp(s, private)
	}
	return standIn(paths.Real("/dev/shm"), "shm")
}

// homeLinks returns links in the private home to what is granted in the real one, so that programs find it where they look.
func homeLinks(r *policy.Resolved, home, private string) (links []inner.Link) {
	var targets []string
	for _, grant := range r.Grants {
		if grant.Source != "" {
			targets = append(targets, grant.Path)
		}
	}
	for _, link := range r.Links() {
		targets = append(targets, link.Path)
	}
	targets = slices.DeleteFunc(targets, func(path string) bool { return path == home || !paths.Within(path, home) })
	for _, target := range paths.Outermost(targets, func(path string) string { return path }) {
		links = append(links, inner.Link{Path: paths.Rebase(target, home, private), Target: target})
	}
	return links
}

func (b *landlockBackend) launcher(s *session) (*exec.Cmd, error) {
	onHost := &supervise.Host{Scratch: s.spec.Scratch, SharedMemory: b.sharedMemory, StandIns: b.standIns, Streams: slices.Clone(s.files.extra[inner.StdinFD-3 : inner.StderrFD-2])}
	if s.job.relay != nil {
		onHost.Streams = append(onHost.Streams, s.job.relay.Inner)
	}
	b.supervisor.config.Host, b.supervisor.config.Sockets = onHost, socketsOnHost(s)
	if err := b.supervisor.start(s); err != nil {
		return nil, err
	}
	s.lateAttachments = append(s.lateAttachments, b)
	// This name works even if the file has been replaced, and for a systemd-run in between.
	launcher := exec.Command("/proc/self/exe")
	if s.limits.scope != nil {
		launcher = exec.Command("/proc/" + strconv.Itoa(os.Getpid()) + "/exe")
	}
	launcher.Args[0], launcher.Env = "cordonc-stage", inner.Environment()
	return launcher, nil
}

func (*landlockBackend) attach(*session) error { return nil }

// detach removes the scratch directory if the stage could not, which spares the run a janitor.
func (*landlockBackend) detach(s *session) error {
	if s.spec.Scratch == "" {
		return nil
	}
	return removeall.Tree(s.spec.Scratch)
}
