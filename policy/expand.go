package policy

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// Match is a file of the host that a rule matches.
type Match struct {
	Path string
	File host.Kind
}

// expand finds the files that rules match. A match that is a link protects its
// target, which may call for another walk, but only from there.
func (r *resolver) expand() {
	roots := r.grantedTrees(r.Search == SearchAll && r.Host.OS == host.Linux)
	var tops map[string]bool
	if r.Search == SearchShallow {
		roots, tops = r.shallowRoots(roots)
	}
	for len(roots) > 0 {
		found, known := r.walk(roots, tops), len(r.Rules)
		r.Matches = append(r.Matches, found.matches...)
		r.sockets, r.pipes = append(r.sockets, found.sockets...), append(r.pipes, found.pipes...)
		byPath := func(a, b stop) int { return paths.Compare(a.path, b.path) }
		slices.SortFunc(found.links, byPath)
		slices.SortFunc(found.unlistable, byPath)
		for _, link := range found.links {
			r.carryOver(link)
		}
		for _, dir := range found.unlistable {
			r.denyUnlistable(dir)
		}
		roots = r.treesUnder(r.Rules[known:])
	}
	for _, rule := range r.Rules {
		if rule.IsLiteral() && rule.File != host.Missing && rule.File != host.Link {
			r.Matches = append(r.Matches, Match{rule.Anchor, rule.File})
		}
	}
	if r.Host.OS == host.Linux && len(r.Rules) > 0 {
		for _, name := range standardDevices {
			if path := paths.Child(devDir, name); len(r.rules.at(path).matched) > 0 {
				if kind, _ := r.Host.Files.Kind(path); kind != host.Link || name == "ptmx" {
					r.Matches = append(r.Matches, Match{path, lists.Either(kind == host.Link, host.Device, kind)})
				}
			}
		}
	}
	slices.SortStableFunc(r.Matches, func(a, b Match) int { return paths.Compare(a.Path, b.Path) })
	r.Matches = slices.CompactFunc(r.Matches, func(a, b Match) bool { return a.Path == b.Path })
}

// shallowRoots adds the directories of the policy's files to the granted ones, and returns the set of them all.
func (r *resolver) shallowRoots(roots []walkRoot) (_ []walkRoot, tops map[string]bool) {
	tops = map[string]bool{}
	for _, root := range roots {
		tops[root.path] = true
	}
	for _, rule := range r.Rules {
		if rule.Cause != PolicyFile || rule.Reserved {
			continue
		}
		if dir := paths.Parent(rule.Anchor); !tops[dir] && r.showsHost(dir) {
			roots, tops[dir] = append(roots, walkRoot{path: dir}), true
		}
	}
	return roots, tops
}

// carryOver gives a link's target the protection that rules give the link's name.
// A "**" that merely passes by does not cross it, as in git and find.
func (r *resolver) carryOver(link stop) {
	carry := func(rule *Rule, rest []string) {
		if rule.Effect != EffectExcept && !rule.passesBy(rest) && link.after.exception(rule.Group) == nil {
			r.carry(rule, link.path, rest)
		}
	}
	for _, rule := range link.after.matched[len(link.before.matched):] {
		carry(rule, nil)
	}
	eachPendingRule(link.after.active, carry)
}

// denyUnlistable hides a directory that cannot be listed, unless the command could not get into it either.
func (r *resolver) denyUnlistable(dir stop) {
	_, err := r.Host.Files.Kind(paths.Child(dir.path, "any"))
	if err != nil && !r.inWritableGrant(paths.Child(dir.path, "any")) {
		return
	}
	var cause *Rule
	eachPendingRule(dir.after.live(), func(rule *Rule, _ []string) {
		if cause == nil && rule.Effect != EffectExcept {
			cause = rule
		}
	})
	if cause != nil {
		r.add(Rule{Effect: EffectDeny, Anchor: dir.path, File: host.Dir, Cause: unlistable, Entry: cause.Entry})
		r.diags.Add(diag.Warningf(cause.Entry.At, "%s cannot be searched for %q, so all of it is hidden", dir.path, cause.Entry.Text))
	}
}

// treesUnder returns the directories to search again now that the rules exist.
func (r *resolver) treesUnder(rules []*Rule) (roots []walkRoot) {
	var granted []walkRoot
	for _, rule := range rules {
		if !rule.File.IsDir() {
			continue
		}
		if granted == nil {
			granted = r.grantedTrees(false)
		}
		if r.showsHost(rule.Anchor) {
			roots = append(roots, walkRoot{path: rule.Anchor})
		}
		for _, tree := range granted {
			if paths.Within(tree.path, rule.Anchor) {
				roots = append(roots, tree)
			}
		}
	}
	return lists.DistinctBy(roots, func(root walkRoot) string { return root.path })
}

// HostEndpoints returns the sockets and the named pipes that exist in what the policy grants, each sorted.
func (r *Resolved) HostEndpoints() (sockets, pipes []string) {
	sockets, pipes = slices.Clone(r.sockets), slices.Clone(r.pipes)
	if r.Search != SearchAll {
		found := r.walk(r.grantedTrees(true), nil)
		sockets, pipes = found.sockets, found.pipes
	}
	for _, grant := range r.Grants {
		if grant.File == host.Pipe {
			pipes = append(pipes, grant.Source)
		}
	}
	slices.SortFunc(sockets, paths.Compare)
	slices.SortFunc(pipes, paths.Compare)
	return sockets, pipes
}

// PipesUnder returns the named pipes in directories of the host, as far as the next grant.
func (r *Resolved) PipesUnder(dirs []string) []string {
	var roots []walkRoot
	for _, dir := range dirs {
		if !isStatic(dir) {
			roots = append(roots, walkRoot{path: dir, sockets: true})
		}
	}
	return r.walk(roots, nil).pipes
}
