package policy

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// AsMounted returns the policy as it reads inside a sandbox that has its mounts already. Each grant is a plain
// one of the path that the command sees, each protection also has the names that it has there, and no path starts with "~".
func (r *Resolved) AsMounted() Policy {
	p := r.Policy
	p.Grants, p.Sources, p.Reserved = nil, nil, nil
	for _, entry := range r.Entries {
		if entry.Origin == FromBaseline || entry.Kind == FreshProc || entry.Kind == FreshDev {
			continue
		}
		grant := entry.Entry
		grant.From, grant.Path.Text, grant.Path.Dir, grant.Path.Optional = Path{}, entry.Path, "", entry.Optional
		if grant.Kind == Tmpfs {
			grant.Kind = ReadWrite
		}
		p.Grants = append(p.Grants, grant)
	}
	if p.WorkingDir.Text != "" {
		p.WorkingDir = Path{Text: r.WorkingDir, At: p.WorkingDir.At}
	}

	p.Denials, p.DenyWrite, p.GitConfig = nil, r.withoutTilde(p.DenyWrite), r.withoutTilde(p.GitConfig)
	for _, denial := range r.Policy.Denials {
		p.Denials = append(p.Denials, Denial{r.withoutTilde(denial.Paths), r.withoutTilde(denial.Except), denial.WritesOnly})
	}
	r.eachNameInside(func(rule *Rule, name string) {
		list := &p.DenyWrite
		switch {
		case rule.Git == GitConfigFile:
			list = &p.GitConfig
		case rule.Effect == EffectExcept:
			list = &p.Denials[rule.Group-1].Except
		case rule.Group > 0:
			list = &p.Denials[rule.Group-1].Paths
		}
		*list = append(*list, Path{Text: name, At: rule.Entry.At})
	})
	return p
}

// eachNameInside gives the patterns by which a command meets each rule, now that links are followed and mounts made.
func (r *Resolved) eachNameInside(visit func(rule *Rule, pattern string)) {
	// Locks follow from git_config, and a directory that cannot be listed here says nothing of the sandbox's.
	derived := func(rule *Rule) bool { return rule.Git == GitLockFile || rule.Cause == unlistable }
	for _, rule := range r.Rules {
		switch {
		case rule.Floats || derived(rule):
		case rule.Cause != PolicyFile:
			visit(rule, rule.String())
		case rule.IsLiteral() && rule.File != host.Missing && r.inWritableGrant(rule.Anchor):
			for _, name := range r.Names(rule.Anchor) {
				visit(rule, name)
			}
		}
	}
	for _, mount := range r.Grants {
		if !mount.Renames() {
			continue
		}
		carry := func(rule *Rule, rest []string) {
			if floatsThere := rule.Floats && slices.Equal(rest, rule.Pattern); !floatsThere && !derived(rule) && rule.Cause != PolicyFile {
				visit(rule, paths.Rebase("/"+strings.Join(rest, "/"), "/", mount.Path))
			}
		}
		s := r.rules.at(mount.Source)
		for _, rule := range s.matched {
			carry(rule, nil)
		}
		eachPendingRule(slices.Concat(s.loops, s.active), carry)
	}
}

func (r *Resolved) withoutTilde(entries []Path) []Path {
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if entry.InHome() {
			entries[i].Text = r.Host.Home + entry.Text[1:]
		}
	}
	return entries
}
