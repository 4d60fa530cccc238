//go:build linux || darwin

package run

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"

	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// launcherFunc returns the process that leads to the inner stage. It is called
// once the attachments have had their say.
type launcherFunc func() (*exec.Cmd, error)

// prepare compiles the policy, and refuses one that would not be held. It leaves the host's files as they are.
func (s *session) prepare() (launcher launcherFunc, err error) {
	machine := s.Policy.Host
	if !machine.Local {
		return nil, setupError("", "the policy was resolved for another machine")
	}
	backends := []Backend{Bwrap, OCI}
	if machine.OS == host.Darwin {
		backends = []Backend{Seatbelt}
	}
	s.backend = cmp.Or(s.Backend, backends[0])
	if !slices.Contains(backends, s.backend) {
		return nil, setupError(fmt.Sprintf("choose from %v", backends), "there is no backend %q on %s", s.backend, machine.OS)
	}
	if err := s.checkFresh(); err != nil {
		return nil, err
	}

	var problems diag.List
	if s.backend == Seatbelt {
		launcher, problems = s.prepareSeatbelt()
	} else {
		launcher, problems = s.prepareLinux()
	}
	if s.Policy.Policy.Ask.Block.On && s.noSupervisor() != nil {
		for _, warning := range s.Policy.Unasked(s.noSupervisor().Cause) {
			problems.Add(warning.WithHint("%s, or grant what the command needs", s.noSupervisor().Remedy))
		}
	}
	return launcher, s.judge(slices.Concat(problems, s.Policy.Missing(), s.findCgroups()))
}

// checkFresh refuses a policy whose paths have changed since it was resolved. A
// grant that became a link would be followed, and a match that has gone could be created.
func (s *session) checkFresh() error {
	stale := func(path string) error {
		return setupError("resolve the policy again", "%s has changed since the policy was resolved", path)
	}
	for _, grant := range s.Policy.Grants {
		if grant.Source != "" && grant.Origin != policy.FromBaseline && realPath(grant.Source) != grant.Source {
			return stale(grant.Source)
		}
	}
	for _, match := range s.Policy.Matches {
		if match.File == host.Assumed || match.File == host.Missing {
			continue
		}
		if kind, err := s.Policy.Host.Files.Kind(match.Path); err == nil && kind != match.File {
			return stale(match.Path)
		}
	}
	return nil
}

// acceptGaps adds the caller's gaps to a copy of the policy.
func (s *session) acceptGaps() error {
	entries, problems := enforce.AcceptedByFlag(policy.Run, s.AcceptGaps)
	if len(entries) > 0 {
		s.Policy = new(*s.Policy)
		s.Policy.AcceptGaps = slices.Concat(s.Policy.AcceptGaps, entries)
	}
	return problems.Err()
}

// leavesOpen reports whether a gap is not to be closed, even if it could be.
func (s *session) leavesOpen(gap enforce.Gap) bool {
	return policy.ParseAcceptances(s.Policy.AcceptGaps).LeaveOpen(gap.Name)
}

// judge returns the problems if they stop the run, and otherwise warns of them.
func (s *session) judge(problems diag.List) error {
	problems = enforce.Accept(problems, policy.Run, s.Policy)
	if err := problems.Err(); err != nil {
		return err
	}
	for _, problem := range problems {
		s.warn(problem)
	}
	return nil
}

// lastChecks does the work that the launcher need not wait for, but the command must.
func (s *session) lastChecks() error {
	var problems diag.List
	s.spec.Filter, problems = seccomp.BPF(s.syscalls)
	if s.Approve != nil {
		if err := s.Approve(); err != nil {
			return err
		}
	}
	return s.judge(problems)
}

func (s *session) createDirs() error {
	for _, dir := range s.Policy.DirsToCreate() {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			continue
		}
		if err := s.approve(); err != nil {
			return err
		}
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return setupError("", "cannot create a directory that ensure_dir() asks for: %v", err)
		}
	}
	return nil
}
