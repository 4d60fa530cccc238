//go:build linux || darwin

package run

import (
	"os"
	"slices"

	"github.com/cordonc/cordonc/compile/seccomp"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/nofollow"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/projectcache"
	"github.com/cordonc/cordonc/policy"
)

// prepare compiles the policy, and refuses one that would not be enforced. It leaves the host's files as they are.
func (s *session) prepare() (_ backend, err error) {
	if !s.Policy.Host.Local {
		return nil, setupError("", "the policy was resolved for another machine")
	}
	if s.backend, err = findBackend(s.Backend, s.Policy.Host.OS); err != nil {
		return nil, err
	}
	builder := s.backend.new()
	problems := builder.prepare(s)
	if err := checkFresh(s.Policy, !s.judgesWrites); err != nil {
		return nil, err
	}
	if s.Policy.Policy.Ask.Block.On && s.noSupervisor() != nil {
		for _, warning := range enforce.Unasked(s.Policy, s.noSupervisor().Cause) {
			problems.Add(warning.WithHint("%s, or grant what the command needs", s.noSupervisor().Remedy))
		}
	}
	return builder, s.gaps.check(slices.Concat(problems, s.Policy.Missing(), s.limits.findCgroups(s)))
}

// lastChecks does the work that the launcher need not wait for, but the command must.
func (s *session) lastChecks() (err error) {
	if s.notifyFilter != nil {
		if s.spec.NotifyFilter, err = s.notifyFilter(); err != nil {
			return err
		}
	}
	var problems diag.List
	s.spec.Filter, problems = seccomp.BPF(s.syscalls)
	if s.Approve != nil {
		if err := s.Approve(); err != nil {
			return err
		}
	}
	return s.gaps.check(problems)
}

func (s *session) createDirs() error {
	for _, dir := range enforce.DirsToCreate(s.Policy) {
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
	for _, file := range enforce.FilesToSeed(s.Policy) {
		if err := s.seed(file); err != nil {
			return err
		}
	}
	return nil
}

// seed replaces a file only in a cache, where nothing is the user's own. An earlier sandbox may have left links on the way.
func (s *session) seed(file enforce.Seed) error {
	write, hint := nofollow.Create, "remove what is in its way"
	_, err := os.Lstat(file.Path)
	if len(projectDirsOf(s.Policy, projectcache.Caches, []string{file.Path})) > 0 {
		write, hint = nofollow.Replace, `remove the cache, with "cordonc cache remove ."`
		text, readErr := nofollow.Read(file.Path, int64(len(file.Text))+1)
		if file.Text == "" && err != nil || file.Text != "" && readErr == nil && string(text) == file.Text {
			return nil
		}
	} else if err == nil {
		return nil
	}
	if err := s.approve(); err != nil {
		return err
	}
	if err := write(file.Path, []byte(file.Text)); err != nil {
		return setupError(hint, "cannot write a file that ensure_dir() asks for: %v", err)
	}
	return nil
}

// checkFresh refuses a policy whose paths have changed since it was resolved. A
// grant that became a link would be followed, and without a supervisor a match that has gone could be created.
func checkFresh(r *policy.Resolved, unsupervised bool) error {
	stale := func(path string) error {
		return setupError("resolve the policy again", "%s has changed since the policy was resolved", path)
	}
	for _, grant := range r.Grants {
		if grant.Source != "" && grant.Origin != policy.FromBaseline && paths.Real(grant.Source) != grant.Source {
			return stale(grant.Source)
		}
	}
	for _, match := range r.Matches {
		if !unsupervised || match.File == host.Assumed || match.File == host.Missing {
			continue
		}
		if kind, err := r.Host.Files.Kind(match.Path); err == nil && kind != match.File {
			return stale(match.Path)
		}
	}
	return nil
}
