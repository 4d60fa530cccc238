package policy

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// Effect is what a rule does to the paths that it covers.
type Effect uint8

// The effects.
const (
	EffectDeny Effect = iota + 1
	EffectExcept
	EffectDenyWrite
)

// String returns the attribute that makes such a rule.
func (e Effect) String() string { return [...]string{"", "deny", "deny_except", "deny_write"}[e] }

// Cause says why a rule exists.
type Cause uint8

// The causes of a rule.
const (
	// Written is an entry of the policy.
	Written Cause = iota
	// otherName is an entry carried over a link or a mount.
	otherName
	// unlistable hides a directory in which an entry's matches could not be sought.
	unlistable
	// PolicyFile protects a file that the policy was loaded from.
	PolicyFile
)

// Rule is a deny, deny_except or deny_write entry tied to a host. It covers
// each path of the host that matches, and all under it, by whatever name a grant shows it.
type Rule struct {
	Effect Effect
	// Group is shared by the denies and exceptions of one body. Group 0 has no exceptions.
	Group int
	// Anchor is the part before the first wildcard: absolute, without links, and all plain text.
	Anchor string
	// Pattern is the names after Anchor. It is empty if there is no wildcard.
	Pattern []string
	// Floats is true if the rule has no Anchor, and applies under each of [Resolved.FloatingRoots].
	Floats bool
	// File is what the host has at Anchor.
	File  host.Kind
	Cause Cause
	// Reserved marks a PolicyFile rule that comes from [Policy.Reserved].
	Reserved bool
	// Git is set in an EffectDenyWrite rule that comes from [Policy.GitConfig].
	Git   GitFile
	Entry Path
}

// IsLiteral reports whether the rule names one path.
func (r *Rule) IsLiteral() bool { return !r.Floats && len(r.Pattern) == 0 }

// passesBy reports whether rest is what follows the first name of a pattern that starts "*/**". That
// says "in some directory" and names no link, so it neither crosses a link there nor keeps it from changing.
func (r *Rule) passesBy(rest []string) bool {
	return len(r.Pattern) > 1 && r.Pattern[0] == "*" && r.Pattern[1] == anyDepth && len(rest) == len(r.Pattern)-1
}

// String returns the rule's pattern in full.
func (r *Rule) String() string {
	pattern := strings.Join(r.Pattern, "/")
	if r.Floats {
		return pattern
	}
	return paths.Rebase("/"+pattern, "/", r.Anchor)
}

type ruleKey struct {
	anchor, pattern string
	group           int
	effect          Effect
	git             GitFile
	policyFile      bool
}

// FloatingRoots returns the grants under which patterns that start with "**/" apply.
// In a grant of one file, they apply to its name. A preset's grant counts only if it is read-only
// and not optional, which is how presets grant the user's work and never a tool.
func (r *Resolved) FloatingRoots() (roots []ResolvedGrant) {
	for root := range r.floatingRoots {
		roots = append(roots, *root)
	}
	return roots
}

func (r *Resolved) floatingRoots(yield func(*ResolvedGrant) bool) {
	for i := range r.Entries {
		entry := &r.Entries[i]
		usersWork := entry.Origin == FromPreset && entry.Kind == ReadOnly && !entry.Renames() && !entry.Optional
		if (entry.Origin.Own() || usersWork) && entry.Kind != FreshProc && entry.Kind != FreshDev && r.inEffect(entry) && !yield(entry) {
			return
		}
	}
	for i := range r.AskRoots {
		if !yield(&r.AskRoots[i]) {
			return
		}
	}
}

func (r *resolver) resolveRules() {
	written := r.Policy.protections() + len(r.Policy.Sources)
	r.Rules, r.known = slices.Grow(r.Rules, written), make(map[ruleKey]bool, written)
	for i, denial := range r.Policy.Denials {
		r.addWritten(Rule{Effect: denial.Effect(), Group: i + 1}, denial.Paths)
		r.addWritten(Rule{Effect: EffectExcept, Group: i + 1}, denial.Except)
	}
	r.addWritten(Rule{Effect: EffectDenyWrite}, r.Policy.DenyWrite)
	r.addWritten(Rule{Effect: EffectDenyWrite, Git: GitConfigFile}, r.Policy.GitConfig)
	r.addWritten(Rule{Effect: EffectDenyWrite, Git: GitLockFile, Cause: otherName}, r.Policy.gitLocks())
	for _, source := range r.Policy.Sources {
		// A policy read from a pipe has no file to protect.
		if found, err := r.locate(source.String()); err == nil && !isProcessEntry(found.path) && !isStandardDevice(found.path) &&
			(found.kind == host.File || found.kind == host.Dir || found.kind == host.Assumed) {
			r.anchor(Rule{Effect: EffectDenyWrite, Cause: PolicyFile, Entry: source}, paths.Split(source.String()), nil)
		}
	}
	r.floatRules()
	if !r.chargeLookups() {
		return
	}

	// A rule on a mount's own name also applies to its source. All are gathered
	// first, so that one mount's source is never taken for another's name.
	var carried []func()
	for i := range r.Grants {
		if mount := &r.Grants[i]; mount.Renames() && !r.overLimit() {
			s := r.rules.at(mount.Path)
			carry := func(rule *Rule, rest []string) {
				// A policy file is the host's, and what a mount shows under its name is another file.
				if rule.Cause != PolicyFile && r.charge(entryCost, mount.At, "each mount repeats every pattern that can match under its name, so have fewer of either") {
					carried = append(carried, func() { r.carry(rule, mount.Source, rest) })
				}
			}
			for _, rule := range s.matched {
				carry(rule, nil)
			}
			eachPendingRule(slices.Concat(s.loops, s.active), carry)
		}
	}
	for i := 0; i < len(carried) && !r.overLimit(); i++ {
		carried[i]()
	}
	if len(carried) > 0 {
		r.chargeLookups()
	}
	r.reserve()
}

// floatRules makes the patterns that start with "**/" apply under their roots.
func (r *resolver) floatRules() {
	if r.rules.floating.protects|r.rules.floating.excepts != 0 {
		for root := range r.floatingRoots {
			r.rules.float(root.hostPath(), root.File != host.Missing && !root.File.IsDir())
		}
	}
}

func (r *resolver) addWritten(rule Rule, entries []Path) {
	for _, entry := range entries {
		rule.Entry = entry
		if entry.Floats() {
			floating := rule
			floating.Floats, floating.Pattern = true, trimAnyDepth(paths.Split(entry.Text))
			r.add(floating)
			continue
		}
		start, rest, ok := r.split(entry)
		if !ok {
			continue
		}
		// A name such as [id].tsx is taken as it stands, but only if there is such a file.
		if odd := slices.IndexFunc(rest, looksLikeGlob); odd >= 0 && rule.Effect != EffectExcept {
			if found, _ := r.locateNames(slices.Concat(start, rest[:odd+1]), everyLink); found.kind == host.Missing {
				r.diags.Add(foreignWildcard(entry))
			}
		}
		r.anchor(rule, start, rest)
	}
}

// trimAnyDepth drops a final "**": a rule covers all that is under a match anyway.
func trimAnyDepth(pattern []string) []string {
	for len(pattern) > 0 && pattern[len(pattern)-1] == anyDepth {
		pattern = pattern[:len(pattern)-1]
	}
	return pattern
}

// carry makes what is left of a rule apply from another path.
func (r *resolver) carry(rule *Rule, from string, rest []string) {
	copied := Rule{Effect: rule.Effect, Group: rule.Group, Cause: max(rule.Cause, otherName), Reserved: rule.Reserved, Git: rule.Git, Entry: rule.Entry}
	r.anchor(copied, paths.Split(from), rest)
}

// anchor adds a rule for the plain names of start followed by the pattern rest.
func (r *resolver) anchor(rule Rule, start, rest []string) {
	rest = trimAnyDepth(rest)
	wild := slices.IndexFunc(rest, func(name string) bool { return strings.Contains(name, "*") })
	if wild < 0 {
		wild = len(rest)
	}
	pattern := rest[wild:]
	follows := everyLink
	if rule.Effect == EffectExcept {
		// Otherwise a link named like an exception would open whatever it points to.
		follows = func(link string, last bool) bool { return (!last || len(pattern) > 0) && !r.inWritableGrant(link) }
	}
	// A loop of links leads nowhere, so there is nothing to protect but the links.
	found, _ := r.locateNames(slices.Concat(start, rest[:wild]), follows)
	rule.Anchor, rule.File, rule.Pattern = found.path, found.kind, pattern
	if r.Host.OS == host.Linux && rule.Effect == EffectDeny && (isProcessEntry(rule.Anchor) || paths.Within(rule.Anchor, procDir) && len(pattern) > 0) {
		if rule.Cause == Written {
			r.diags.Add(diag.Errorf(rule.Entry.At, "%q cannot be denied: that part of /proc changes as the command runs", rule.Entry.Text).
				WithHint("the sandbox's /proc shows only its own processes, and is read-only"))
		}
		return
	}
	r.add(rule)
	if rule.Effect != EffectExcept && len(found.crossings) > 0 && len(r.mountsOf) > 0 {
		r.protectTargetsInside(rule, found.crossings[0])
	}

	// A link that the command can replace could become the denied name itself.
	// One that a mount or a tmpfs covers is not there at all, and the name is another file's.
	for _, crossed := range found.crossings {
		grant := r.Above(crossed.Path)
		covered := grant != nil && (grant.Renames() || grant.Kind == Tmpfs && grant.Origin.Own())
		if rule.Effect != EffectExcept && (covered || r.inWritableGrant(crossed.Path) || r.underAskRoot(crossed.Path)) && !slices.Contains(crossed.rest, "..") {
			rule.Anchor = paths.Rebase("/"+strings.Join(crossed.rest, "/"), "/", crossed.Path)
			rule.File, rule.Cause = host.Link, max(rule.Cause, otherName)
			if _, recreated := r.linkAt[crossed.Path]; covered && !r.showsHost(crossed.Path) && (grant.Renames() || !recreated) {
				rule.File = host.Missing
			}
			r.add(rule)
		}
	}
}

// protectTargetsInside repeats a rule where a link leads in the command's view. Mounts make that differ from the host's.
func (r *resolver) protectTargetsInside(rule Rule, link crossing) {
	source := func(path string) string {
		if grant, spelled := r.enclosing(path); grant != nil && grant.Source != "" {
			return paths.Rebase(path, spelled, grant.Source)
		}
		return ""
	}
	if r.overLimit() {
		return
	}
	for _, name := range r.Names(link.Path) {
		r.charge(entryCost, rule.Entry.At, manyMounts)
		end, err := trace(slices.Concat(paths.Split(name), link.rest), func(path string, _ []string) hop {
			if source(path) == "" {
				return hop{path, r.linkAt[path]}
			}
			target, _ := r.Host.Files.ReadLink(spelledOnDisk(r.files, source(path)))
			return hop{path, target}
		})
		if err == nil && source(end) != "" {
			found, _ := r.locate(source(end))
			rule.Anchor, rule.File, rule.Cause = found.path, found.kind, max(rule.Cause, otherName)
			r.add(rule)
		}
	}
}

func (r *resolver) add(rule Rule) {
	key := ruleKey{rule.Anchor, strings.Join(rule.Pattern, "/"), rule.Group, rule.Effect, rule.Git, rule.Cause == PolicyFile}
	if !r.known[key] {
		r.known[key] = true
		r.Rules = append(r.Rules, &rule)
		r.rules.add(&rule)
	}
}

// Protected reports whether any rule could apply at or under a path of the host.
func (r *Resolved) Protected(hostPath string) bool {
	s := r.rules.at(hostPath)
	return len(s.matched) > 0 || slices.ContainsFunc(slices.Concat(s.loops, s.active), func(n *node) bool { return n.protects != 0 }) ||
		r.rules.floating.protects != 0
}
