// Package docker turns a policy into a container of Docker's or Podman's: a script that starts it, or a Compose file.
package docker

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/container"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/internal/wrap"
	"github.com/cordonc/cordonc/policy"
)

// Gaps returns all that the formats can report.
func Gaps() []enforce.Gap {
	return append(container.Gaps(), enforce.PassEnv, enforce.RecentSyscall, enforce.ImageVolumes, enforce.BridgeEgress, enforce.ListenBeyondLoopback)
}

// service is what the formats have in common.
type service struct {
	*container.Container
	image, name string
	// wrapper starts command. No other command that is given later may replace it.
	wrapper, command []string
	// allowed is the network of the user's policy. Around a wrapper, the container's own may be wider.
	allowed *policy.Network
	// profile is the syscall filter, as JSON.
	profile []byte
}

var nameSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_.-]+$`) })

// CheckLaunch refuses an image or a name that the engines do not take.
func CheckLaunch(launch compile.Launch) error {
	if launch.Name != "" && !nameSyntax().MatchString(launch.Name) {
		return fmt.Errorf(`%q is not the name of a container; --name takes a letter or digit, and then one or more letters, digits, "_", "." or "-"`, launch.Name)
	}
	return container.CheckImage(launch.Image)
}

func newService(r *policy.Resolved, launch compile.Launch) (service, diag.List) {
	c, problems := container.New(r)
	s := service{Container: c, image: launch.Image, name: launch.Name, command: launch.Command, allowed: cmp.Or(launch.WrappedNetwork, &r.Network)}
	if launch.Wrapped {
		s.wrapper = wrap.Command(nil)
		s.command = s.command[len(s.wrapper):]
	}
	profile, filterProblems := seccomp.JSON(r.Syscalls)
	s.profile = profile
	if err := CheckLaunch(launch); err != nil {
		problems.Add(diag.Errorf(diag.Range{}, "%v", err))
	}
	return s, slices.Concat(problems, filterProblems, systable.RuncLauncher.Check(r.Syscalls),
		s.checkPaths(), s.networkProblems(), c.UnknownMatches(), c.NotUnicode(s.command), c.EnvNotUnicode())
}

// bridged reports whether the container has a network. Neither engine publishes a port without a way out.
func (s service) bridged() bool { return s.AllowNetwork || len(s.Ports) > 0 }

func (s service) networkProblems() diag.List {
	if !s.bridged() {
		return enforce.Unproxied(s.Resolved)
	}
	problems := enforce.Unasked(s.Resolved, "an emitted file cannot ask")
	if ports := s.Network.LoopbackPorts; len(ports) > 0 {
		problems.Add(diag.Warningf(ports[0].At, "a container has a loopback of its own, so nothing in loopback_ports can be reached").WithHint("use cordonc run"))
	}
	if !s.AllowNetwork {
		problems.Add(enforce.BridgeEgress.At(s.Ports[0].At, "to publish port %d, the engine lets the command reach every host", s.Ports[0].Number))
	}
	for _, port := range s.Ports {
		if !port.Public && !s.allowed.Shared() {
			problems.Add(enforce.ListenBeyondLoopback.At(port.At, "other containers on the engine's network can reach port %d", port.Number))
		}
	}
	return problems
}

func published(port container.Port) string {
	return fmt.Sprintf("%s%d:%[2]d/tcp", lists.Either(port.Public, "", "127.0.0.1:"), port.Number)
}

// initCalls are what tini and catatonit cannot do without.
const initCalls = "clone wait4 kill rt_sigprocmask rt_sigaction rt_sigtimedwait signalfd4 setpgid read write ioctl close"

// needsInit reports whether the engine should put its init before the command, which as process 1 would ignore most signals.
// The init runs under the filter, and is mounted at a fixed path.
func (s service) needsInit() bool {
	blocked := func(call string) bool { return s.Syscalls.Decide(call).Action.Blocks() }
	granted := func(path string) bool { return s.Look(path).Source != "" }
	return s.wrapper == nil && !slices.ContainsFunc(strings.Fields(initCalls), blocked) &&
		!slices.ContainsFunc([]string{"/sbin/docker-init", "/usr/sbin/docker-init", "/run/podman-init"}, granted)
}

// proxyVariables are those that Docker's clients fill in from ~/.docker/config.json, unless they are given.
// A proxy's URL often contains a password.
func (s service) proxyVariables() (names []string) {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "FTP_PROXY", "ALL_PROXY", "NO_PROXY"} {
		names = append(names, name, strings.ToLower(name))
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(s.Environment.Set, func(set policy.EnvVar) bool { return set.Name == name }) ||
			slices.ContainsFunc(s.Passed, func(passed diag.Name) bool { return passed.Text == name })
	})
}

func isPattern(name diag.Name) bool { return strings.Contains(name.Text, "*") }

// ulimit is a resource limit under the engines' name for it, in the kernel's unit.
type ulimit struct {
	name  string
	value int64
}

func (s service) ulimits() []ulimit {
	all := []ulimit{{"cpu", enforce.CPUSeconds(s.Limits)}, {"fsize", int64(s.Limits.FileSize.Value)}, {"nofile", int64(s.Limits.OpenFiles.Value)}}
	return slices.DeleteFunc(all, func(limit ulimit) bool { return limit.value == 0 })
}
