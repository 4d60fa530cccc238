package policy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// withoutOverridden drops the baseline's entry where the policy names the same path, and a file's where a flag does.
func (r *resolver) withoutOverridden(entries []ResolvedGrant) []ResolvedGrant {
	authority := [...]int{FromFile: 1, FromPreset: 1, FromFlag: 2, FromBaseline: 0}
	highest := map[string]int{}
	r.linkAt = map[string]string{}
	for i := range entries {
		g := &entries[i]
		if !r.inEffect(g) {
			continue
		}
		if g.Origin != FromBaseline {
			highest[r.Fold(g.Path)] = max(highest[r.Fold(g.Path)], authority[g.Origin])
		}
		// The way to a path stays open under every name that was given for it.
		for _, link := range g.Links {
			r.linkAt[link.Path] = link.Target
		}
	}
	return without(entries, func(g *ResolvedGrant) bool { return authority[g.Origin] < highest[r.Fold(g.Path)] })
}

// OverriddenWritable returns, sorted, the paths of the host that an entry makes writable and no grant in effect does,
// as when a flag overrides it. Another run may have written there, so an exception follows no link in them.
func (r *Resolved) OverriddenWritable() []string {
	overridden := maps.Clone(r.writable)
	for i := range r.Grants {
		if r.Grants[i].ChangesHost() {
			delete(overridden, r.Fold(r.Grants[i].Source))
		}
	}
	for i := range r.Entries {
		if r.Entries[i].Absent() {
			delete(overridden, r.Fold(r.Entries[i].Source))
		}
	}
	return slices.Sorted(maps.Keys(overridden))
}

// narrowsOwnGrant reports whether a preset's read-only grant lies in a path that the user
// made writable. A preset grants so that a tool can read, and protects with deny_write.
func (r *resolver) narrowsOwnGrant(g *ResolvedGrant) bool {
	fromPreset := func(g *ResolvedGrant) bool {
		return g != nil && g.Origin == FromPreset && g.Kind == ReadOnly && !g.Renames()
	}
	above := g
	for fromPreset(above) {
		above = r.Above(above.Path)
	}
	return fromPreset(g) && above != nil && above.Origin.Own() && above.Kind == ReadWrite && !above.Renames()
}

func (r *Resolved) inEffect(g *ResolvedGrant) bool { return !g.Absent() || r.Search == SearchNothing }

// Links returns the links on the way to any grant, in the order of [paths.Compare].
func (r *Resolved) Links() []Link {
	links := make([]Link, 0, len(r.linkAt))
	for path, target := range r.linkAt {
		links = append(links, Link{path, target})
	}
	slices.SortFunc(links, func(a, b Link) int { return paths.Compare(a.Path, b.Path) })
	return links
}

// dropProtectedLinks leaves out of scratch space the links that a rule covers. The command could replace them there.
func (r *resolver) dropProtectedLinks() {
	maps.DeleteFunc(r.linkAt, func(path, _ string) bool {
		view := r.Look(path)
		return view.Private() && view.Rule != nil && (view.Access == NoAccess || r.Look(paths.Parent(path)).Access == CanWrite)
	})
}

// index makes one of the entries for each path the grant in effect.
func (r *resolver) index(entries []ResolvedGrant) {
	candidates := make([]*ResolvedGrant, 0, len(entries)+len(freshMounts))
	if r.Host.OS == host.Linux {
		candidates = append(candidates, freshMounts[:]...)
	}
	for i := range entries {
		if r.inEffect(&entries[i]) {
			candidates = append(candidates, &entries[i])
		}
	}
	winners, position := make([]*ResolvedGrant, 0, len(candidates)), make(map[string]int, len(candidates))
	rivals := map[int][]*ResolvedGrant{}
	for _, g := range candidates {
		if first, taken := position[r.Fold(g.Path)]; taken {
			rivals[first] = append(rivals[first], g)
		} else {
			position[r.Fold(g.Path)], winners = len(winners), append(winners, g)
		}
	}
	for first, later := range rivals {
		winners[first] = winningGrant(slices.Insert(later, 0, winners[first]))
	}
	slices.SortFunc(winners, func(a, b *ResolvedGrant) int { return paths.Compare(a.Path, b.Path) })

	grants := make([]ResolvedGrant, len(winners))
	for i, winner := range winners {
		grants[i] = *winner
	}
	r.setGrants(grants)
}

// freshMounts are what every Linux sandbox has.
var freshMounts = [...]*ResolvedGrant{
	{Kind: FreshProc, Path: procDir, File: host.Dir, Origin: FromBaseline},
	{Kind: FreshDev, Path: devDir, File: host.Dir, Origin: FromBaseline},
}

func (r *Resolved) setGrants(grants []ResolvedGrant) {
	r.Grants, r.grantAt, r.mountsOf = grants, make(map[string]*ResolvedGrant, len(grants)), map[string][]*ResolvedGrant{}
	for i := range grants {
		grant := &r.Grants[i]
		r.grantAt[r.Fold(grant.Path)] = grant
		if grant.Renames() {
			r.mountsOf[r.Fold(grant.Source)] = append(r.mountsOf[r.Fold(grant.Source)], grant)
		}
	}
}

// winningGrant picks among grants of one path. Lint refuses those that contradict
// each other, but a rule can be switched off, so the choice here is the safe one.
func winningGrant(same []*ResolvedGrant) *ResolvedGrant {
	saysReadOnly := map[BodyID]bool{}
	for _, g := range same {
		if g.Kind == ReadOnly && g.Entry.Body != "" {
			saysReadOnly[g.Entry.Body] = true
		}
	}
	strength := func(g *ResolvedGrant) int {
		switch {
		case g.Kind == Tmpfs:
			return 5
		case g.Renames() && g.Kind == ReadOnly:
			return 4
		case g.Renames():
			return 3
		case g.Kind == ReadOnly:
			return 1
		case g.Kind == ReadWrite && saysReadOnly[g.Entry.Body]:
			return 0
		}
		return 2
	}
	winner := *slices.MaxFunc(same, func(a, b *ResolvedGrant) int { return cmp.Or(strength(a)-strength(b), int(b.Origin)-int(a.Origin)) })
	for _, g := range same {
		if g.hostPath() == winner.hostPath() {
			winner.Optional, winner.Ensure = winner.Optional && g.Optional, winner.Ensure || g.Ensure
		}
	}
	return &winner
}

// enclosing returns the deepest grant at or above path, and path's own spelling of the grant's.
func (r *Resolved) enclosing(path string) (*ResolvedGrant, string) {
	for dir := range paths.Upward(path) {
		if grant := r.grantAt[r.Fold(dir)]; grant != nil {
			return grant, dir
		}
	}
	return nil, ""
}

// Above returns the deepest grant strictly above path, or nil.
func (r *Resolved) Above(path string) *ResolvedGrant {
	if path == "/" {
		return nil
	}
	grant, _ := r.enclosing(paths.Parent(path))
	return grant
}

// Names returns every path under which a grant shows a path of the host, whatever rules then say of it.
func (r *Resolved) Names(hostPath string) (names []string) {
	if grant, _ := r.enclosing(hostPath); grant != nil && grant.Source == grant.Path {
		names = append(names, hostPath)
	}
	if len(r.mountsOf) == 0 {
		return names
	}
	for dir := range paths.Upward(hostPath) {
		for _, mount := range r.mountsOf[r.Fold(dir)] {
			name := paths.Rebase(hostPath, dir, mount.Path)
			if grant, _ := r.enclosing(name); grant == mount {
				names = append(names, name)
			}
		}
	}
	return names
}

// isUnusedScratch reports whether g is scratch space of the baseline that would be in the way:
// a private home where the policy shows the real one, or any that has no directory to cover.
func (r *resolver) isUnusedScratch(g *ResolvedGrant) bool {
	if g.Origin != FromBaseline || g.Kind != Tmpfs {
		return false
	}
	above := r.Above(g.Path)
	if g.Path == "/" || above == nil || !above.Kind.ShowsHost() {
		return g.Path == "/"
	}
	return g.File == host.Missing || above.Renames() || g.Entry.Path.InHome() && above.Origin != FromBaseline
}

// carvedUnderOtherNames repeats, under each writable mount, the read-only paths that
// are carved out of a writable grant in its source. The mount would undo them otherwise.
func (r *resolver) carvedUnderOtherNames() (repeated []ResolvedGrant) {
	if len(r.mountsOf) == 0 {
		return nil
	}
	for _, grant := range r.Grants {
		above := r.Above(grant.Path)
		if grant.Renames() || above == nil || above.Renames() || above.Kind != ReadWrite || grant.Kind != ReadOnly {
			continue
		}
		for _, name := range r.Names(grant.Path) {
			mount, _ := r.enclosing(name)
			if !mount.Renames() || mount.Kind != ReadWrite || mount.Path == name {
				continue
			}
			// Writable paths inside the carved one come along.
			first, _ := slices.BinarySearchFunc(r.Grants, grant.Path, func(g ResolvedGrant, path string) int { return paths.Compare(g.Path, path) })
			for _, inner := range r.Grants[first:] {
				if !paths.Within(inner.Path, grant.Path) {
					break
				}
				alias := paths.Rebase(inner.Path, grant.Path, name)
				if owner, _ := r.enclosing(alias); owner == mount && !inner.Renames() && (inner.Kind == ReadOnly || inner.Kind == ReadWrite) {
					inner.Path, inner.Links = alias, nil
					repeated = append(repeated, inner)
				}
			}
		}
	}
	return repeated
}
