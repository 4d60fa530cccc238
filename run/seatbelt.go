//go:build linux || darwin

package run

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/compile/sbpl"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/policy"
)

// seatbeltBackend runs the inner stage on the host. Its command is sandbox-exec, which keeps its pid.
type seatbeltBackend struct{ profile sbpl.Profile }

func (b *seatbeltBackend) prepare(s *session) (problems diag.List) {
	b.profile, problems = sbpl.Compile(s.Policy)
	return problems
}

func (b *seatbeltBackend) launcher(s *session) (*exec.Cmd, error) {
	tool, err := findTool(s.Policy, "it is part of macOS", "/usr/bin/sandbox-exec", "sandbox-exec")
	if err != nil {
		return nil, err
	}
	// sandbox-exec has one status for all that can go wrong with the command.
	programs := s.program.candidates(s.spec.Dir)
	chosen := slices.IndexFunc(programs, s.program.visible)
	if chosen < 0 {
		return nil, s.program.execError("", 0)
	}

	avoidHiddenFiles(s)
	launch := sbpl.Launch{ProxyPort: s.network.proxyPort}
	if s.job.relay != nil {
		launch.Terminal = s.job.relay.Inner.Name()
	}
	if s.Policy.Baseline {
		if launch.Scratch, err = makeScratch(s); err != nil {
			return nil, fmt.Errorf("cannot make the command's temporary directory: %w", err)
		}
		redirectTemporaryFiles(s, launch.Scratch)
	}
	text, err := b.profile.For(launch)
	if err != nil {
		return nil, err
	}
	s.spec.Args = append([]string{tool, "-p", text, "--", programs[chosen]}, s.Args[1:]...)

	stage, err := os.Executable()
	launcher := exec.Command(stage)
	launcher.Env = inner.Environment()
	return launcher, err
}

// makeScratch makes what stands in for the private /tmp and home, and names it in the environment.
func makeScratch(s *session) (string, error) {
	scratch, err := s.temporaryDir(filepath.Join(shortTempDir(), s.name))
	if err != nil {
		return "", err
	}
	provide := func(variable, name string) error {
		dir := filepath.Join(scratch, name)
		s.spec.Env = append(slices.DeleteFunc(s.spec.Env, named(variable)), variable+"="+dir)
		return os.Mkdir(dir, 0o700)
	}
	env := s.Policy.Environment
	unsetsTemp := slices.ContainsFunc(env.Unset, func(pattern diag.Name) bool { return paths.MatchName(pattern.Text, "TMPDIR") })
	if !unsetsTemp && !slices.ContainsFunc(s.spec.Env, named("TMPDIR")) {
		err = provide("TMPDIR", "tmp")
	}
	home := s.Policy.Follow("~")
	setsHome := slices.ContainsFunc(s.Policy.Policy.Env, func(v policy.EnvVar) bool { return v.Name == "HOME" })
	coversHome := home.Grant != nil && home.Grant.Origin != policy.FromBaseline
	if err == nil && !setsHome && !coversHome && slices.ContainsFunc(s.spec.Env, named("HOME")) {
		err = provide("HOME", "home")
	}
	return scratch, err
}

func named(variable string) func(pair string) bool {
	return func(pair string) bool { return strings.HasPrefix(pair, variable+"=") }
}
