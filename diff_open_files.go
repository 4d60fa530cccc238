package cordonc

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/lang"
	"github.com/cordonc/cordonc/policy"
)

// compareProtections finds a deny or deny_write that is lost where only an unknown grant reaches
// it, or that is itself unknown. It keeps only the protections, and grants all that could be reached.
func (p *openPair) compareProtections(home string) {
	if keepsProtections(p.from, p.to) {
		return
	}
	type reach struct {
		path            string
		writes, floated bool
	}
	reaches := []reach{{path: lang.UnknownDir}}
	causes := map[reach]policy.Grant{}
	for _, grant := range p.to.Grants {
		r := reach{lang.UnknownDir, grant.Kind != policy.ReadOnly, false}
		if rootOf(grant.Path)+rootOf(grant.From) != "" {
			r.path, r.floated = "/", grant.Origin.Own() || grant.Kind == policy.ReadOnly && !grant.Path.Optional
		}
		if _, known := causes[r]; !known && grant.Kind != policy.Tmpfs {
			reaches, causes[r] = append(reaches, r), grant
		}
	}
	// What can be written says more than what can be read, and only the first change of a cause is shown.
	writing := slices.DeleteFunc(slices.Clone(reaches), func(r reach) bool { return !r.writes })
	for _, r := range lists.DistinctBy(append(writing, reaches...), func(r reach) reach { return r }) {
		grant := policy.Grant{Kind: policy.ReadOnly, Path: policy.Path{Text: r.path, Optional: true, At: causes[r].Path.At}, Origin: policy.FromPreset}
		if r.writes {
			grant.Kind = policy.ReadWrite
		}
		if r.floated {
			grant.Origin = policy.FromFile
		}
		when := "that lies in a grant"
		if r.path == "/" {
			when = cmp.Or(rootOf(causes[r].From), rootOf(causes[r].Path)) + " reaches it"
		}
		only := func(of policy.Policy) policy.Policy {
			return policy.Policy{Grants: []policy.Grant{grant}, Denials: of.Denials, DenyWrite: of.DenyWrite, GitConfig: of.GitConfig, Baseline: policy.Switch{Set: true}}
		}
		p.diff(only(p.from), only(p.to), home, when, false)
	}
}

// keepsProtections reports whether each protection is still there as it was written, with no new exception.
func keepsProtections(from, to policy.Policy) bool {
	spelled := func(entries []policy.Path) []string {
		texts := make([]string, len(entries))
		for i, entry := range entries {
			texts[i] = entry.String()
		}
		slices.Sort(texts)
		return texts
	}
	protections := func(p policy.Policy) map[[2]string]bool {
		all := map[[2]string]bool{}
		for _, denial := range p.Denials {
			exceptions := strings.Join(spelled(denial.Except), "\x00")
			if denial.WritesOnly {
				exceptions = "deny_write\x00" + exceptions
			}
			for _, entry := range denial.Paths {
				all[[2]string{entry.String(), exceptions}] = true
			}
		}
		for _, entry := range p.DenyWrite {
			all[[2]string{entry.String(), "deny_write"}] = true
		}
		for _, entry := range p.GitConfig {
			all[[2]string{entry.String(), "git_config"}] = true
		}
		return all
	}
	kept := protections(to)
	for protection := range protections(from) {
		if !kept[protection] && !kept[[2]string{protection[0], ""}] {
			return false
		}
	}
	return true
}

// compareExceptions lets an exception lift each deny beside it that it could cover, because one of the
// two is unknown. It tries all such exceptions together, and then each alone.
func (p *openPair) compareExceptions(home string) {
	const mostAlone = 16
	var lifting []policy.Path
	for _, denial := range p.to.Denials {
		roots := map[string]bool{}
		for _, entry := range denial.Paths {
			roots[rootOf(entry)] = true
		}
		for _, exception := range denial.Except {
			if len(roots) > 1 || len(roots) == 1 && !roots[rootOf(exception)] {
				lifting = append(lifting, exception)
			}
		}
	}
	if lifting = lists.DistinctBy(lifting, policy.Path.String); len(lifting) == 0 {
		return
	}
	try := func(when string, lifts func(exception policy.Path) bool) {
		lifted := func(of policy.Policy) policy.Policy {
			of.Denials = slices.Clone(of.Denials)
			for i, denial := range of.Denials {
				roots := map[string]bool{}
				for _, exception := range denial.Except {
					if lifts(exception) {
						roots[rootOf(exception)] = true
					}
				}
				of.Denials[i].Paths = slices.DeleteFunc(slices.Clone(denial.Paths), func(entry policy.Path) bool {
					return len(roots) > 1 || len(roots) == 1 && !roots[rootOf(entry)]
				})
			}
			of.Denials = slices.DeleteFunc(of.Denials, func(d policy.Denial) bool { return len(d.Paths) == 0 })
			return of
		}
		worst := *p
		worst.from, worst.to = lifted(p.from), lifted(p.to)
		worst.diff(worst.from, worst.to, home, when, false)
		worst.compareProtections(home)
		p.found, p.err = worst.found, worst.err
	}
	try("an exception covers it", func(policy.Path) bool { return true })
	// With the same protections on both sides, lifting them all hides no new grant.
	if keepsProtections(p.from, p.to) {
		return
	} else if len(lifting) > mostAlone {
		p.err = cmp.Or(p.err, errors.New("too many exceptions may meet a deny"))
	}
	for _, one := range lifting[:min(len(lifting), mostAlone)] {
		try("the exception "+one.Text+" covers it", func(exception policy.Path) bool { return exception.String() == one.String() })
	}
}

// compareNesting finds a grant that matters only because the deepest one decides, where it or a grant
// above it is unknown: a read-only path that no longer interrupts a writable one, or a new one that interrupts the reverse.
func (p *openPair) compareNesting(from, to *policy.Resolved) {
	if p.err != nil {
		return
	}
	byPath := func(r *policy.Resolved) map[string]policy.ResolvedGrant {
		grants := map[string]policy.ResolvedGrant{}
		for _, grant := range r.Grants {
			grants[grant.Path] = grant
		}
		return grants
	}
	was, is, shorten := byPath(from), byPath(to), to.Shortener()
	unknown := slices.DeleteFunc(slices.Clone(to.Grants), func(g policy.ResolvedGrant) bool { return !paths.Within(g.Path, lang.UnknownDir) })
	// around returns a grant of the new policy that passes the test, and may lie at or above another and under floor.
	around := func(inner policy.ResolvedGrant, floor string, test func(outer policy.ResolvedGrant, samePath bool) bool) (policy.ResolvedGrant, bool) {
		const testCost = 32
		candidates := unknown
		if paths.Within(inner.Path, lang.UnknownDir) {
			candidates = to.Grants
		}
		for dir := range paths.Upward(inner.Path) {
			if dir == floor || !p.spend(testCost*len(candidates)) {
				break
			}
			for _, outer := range candidates {
				if test(outer, dir == inner.Path) && mayCoincide(outer.Path, dir) {
					return outer, true
				}
			}
		}
		return policy.ResolvedGrant{}, false
	}
	report := func(inner, outer, opening policy.ResolvedGrant, before diag.Range) {
		what := "read " + shorten(inner.Path)
		if opening.Kind == policy.ReadWrite {
			what = "write " + shorten(inner.Path)
		}
		change := policy.Change{Direction: policy.Wider, Field: policy.FilesField, Message: "can now " + what, Capability: "can " + what, Before: before, After: opening.At}
		p.record(change, "it lies in "+shorten(outer.Path), true)
	}
	for _, lost := range from.Grants {
		if now := is[lost.Path]; !restricts(lost) || now.Kind == lost.Kind && restricts(now) || now.Kind == policy.Tmpfs {
			continue
		}
		if outer, found := around(lost, "", func(g policy.ResolvedGrant, samePath bool) bool { return !samePath && opens(g, lost) }); found {
			report(lost, outer, outer, lost.At)
		}
	}
	for _, added := range to.Grants {
		old, covering := was[added.Path], from.Above(added.Path)
		if old.Origin == added.Origin && (old.Kind == added.Kind || old.Kind == policy.ReadWrite) || covering == nil {
			continue
		}
		// At one path, writing wins over another body's reading, and one's own grant over the baseline's. All else is an error.
		if outer, found := around(added, covering.Path, func(g policy.ResolvedGrant, samePath bool) bool {
			wins := g.Origin == policy.FromBaseline || g.Kind == policy.ReadOnly && (g.Entry.Body == "" || g.Entry.Body != added.Entry.Body)
			return restricts(g) && opens(added, g) && (!samePath || wins)
		}); found {
			report(added, outer, added, diag.Range{})
		}
	}
}

// mayCoincide reports whether two paths that [policy.Diff] takes to be apart can be the same in some launch.
func mayCoincide(a, b string) bool {
	rootA, endA := unknownRoot(a)
	rootB, endB := unknownRoot(b)
	return rootA != rootB && (rootA != "" && strings.HasSuffix(b, endA) || rootB != "" && strings.HasSuffix(a, endB))
}

// restricts reports whether a grant can narrow one above it. A preset's never narrows one's own.
func restricts(g policy.ResolvedGrant) bool {
	return g.Origin != policy.FromPreset && (g.Kind == policy.ReadOnly || g.Kind == policy.Tmpfs)
}

// opens reports whether a grant allows more than another. What a preset makes writable is a repository's .git or a cache, and contains no other grant.
func opens(g, other policy.ResolvedGrant) bool {
	return g.Kind.ShowsHost() && other.Kind == policy.Tmpfs || g.Kind == policy.ReadWrite && g.Origin.Own() && other.Kind == policy.ReadOnly
}
