package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
)

// GitFile says which of the two files of a [Policy.GitConfig] entry a rule protects. It is zero in other rules.
type GitFile uint8

const (
	// GitConfigFile is the configuration itself.
	GitConfigFile GitFile = iota + 1
	// GitLockFile is what git writes and then renames over it. A command that held the host's lock open would soon hold the configuration.
	GitLockFile
)

// GitLockSuffix makes the name of a file's lock.
const GitLockSuffix = ".lock"

// WriteProtected returns all that is read-only where no supervisor runs: DenyWrite, and GitConfig with its locks.
func (p Policy) WriteProtected() []Path { return slices.Concat(p.DenyWrite, p.GitConfig, p.gitLocks()) }

func (p Policy) gitLocks() []Path {
	return lists.Map(p.GitConfig, func(file Path) Path {
		file.Text += GitLockSuffix
		return file
	})
}

func (v *validator) gitConfig(entries []Path) {
	v.patterns(entries)
	for _, entry := range entries {
		if _, name := path.Split(entry.Text); entry.Text != "" && (strings.Trim(name, ".~") == "" || strings.Contains(name, "*")) {
			v.Add(diag.Errorf(entry.At, "%q does not end in the name of a file", entry.Text).
				WithHint(`git_config takes the file itself, as in ".git/config"`))
		}
	}
}

// ProtectsOnlyAs reports whether a path would be writable but for [Policy.GitConfig], to which it is that kind of file.
func (r *Resolved) ProtectsOnlyAs(view View, kind GitFile) bool {
	return view.Source != "" && view.Granted == CanWrite && view.Access == CanRead && view.Rule != nil && view.Rule.Git == kind &&
		r.rules.at(view.Source).protectsOnlyAs(kind)
}

// protectsOnlyAs is true only at the file itself. What lies under it is as under any deny_write.
func (s state) protectsOnlyAs(kind GitFile) bool {
	isKind := func(rule *Rule) bool { return rule.Git == kind }
	return slices.ContainsFunc(s.active, func(n *node) bool { return slices.ContainsFunc(n.rules, isKind) }) &&
		!slices.ContainsFunc(s.matched, func(rule *Rule) bool {
			return rule.Effect == EffectDenyWrite && rule.Git != kind && s.exception(rule.Group) == nil
		})
}
