package policy

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// ResolvedGrant is a grant tied to a host.
type ResolvedGrant struct {
	Kind GrantKind
	// Path is where the command sees the grant.
	Path string
	// Source is the host path that it shows. It is empty if the grant is private, and differs from Path in a mount block.
	Source string
	// File is what the host has at Source, or else at Path.
	File             host.Kind
	Optional, Ensure bool
	// Asks marks one of [Resolved.AskRoots], which is no grant.
	Asks   bool
	Origin Origin
	At     diag.Range
	// Links are those on the way to Path.
	Links []Link
	// Entry is the grant as written.
	Entry Grant

	// SourceLinks are those on the way to Source.
	SourceLinks []Link
}

// Renames reports whether the grant shows a host path under another name.
func (g *ResolvedGrant) Renames() bool { return g.Source != "" && g.Source != g.Path }

// ChangesHost reports whether the grant lets the command change the host's files.
func (g *ResolvedGrant) ChangesHost() bool {
	return g.Kind == ReadWrite || g.Kind == Tmpfs && g.Source != ""
}

// Absent reports whether the grant is optional and has nothing to show.
func (g *ResolvedGrant) Absent() bool { return g.Optional && !g.Ensure && g.File == host.Missing }

func (g *ResolvedGrant) hostPath() string { return cmp.Or(g.Source, g.Path) }

// resolveGrants takes the lists of the baseline, and then the policy's.
func (r *resolver) resolveGrants(written [][]Grant) {
	count := 0
	for _, grants := range written {
		count += len(grants)
	}
	// An entry is large, so each is filled in where it will stay.
	entries, kept := make([]ResolvedGrant, count), 0
	closed := map[int]location{}
	r.writable = map[string]bool{}
	for _, grants := range written {
		for i := range grants {
			entry := &entries[kept]
			source, ok := r.locateGrant(&grants[i], entry)
			if !ok {
				continue
			}
			if source.cause != nil {
				closed[kept] = source
			}
			if kept++; entry.ChangesHost() {
				r.writable[r.Fold(entry.Source)] = true
			}
		}
	}
	entries = entries[:kept]
	for i, source := range closed {
		// A command that closed the directory could open it again, and find the grant gone.
		if entry := entries[i]; entry.Origin != FromBaseline && (!entry.Optional && r.Search != SearchNothing || r.inWritableGrant(source.path)) {
			r.diags.Add(diag.Errorf(entry.Entry.onHost().At, "cannot look in %s: %v", source.closed, cmp.Or(errors.Unwrap(source.cause), source.cause)))
		}
	}
	r.Entries = r.withoutOverridden(r.withoutUntrustedLinks(entries))
	r.index(r.Entries)
	if others := without(r.Entries, r.narrowsOwnGrant); len(others) < len(r.Entries) {
		r.Entries = others
		r.index(r.Entries)
	}
	// This comes first: a private home between a writable grant and a read-only one would hide the carving.
	if used := without(r.Grants, r.isUnusedScratch); len(used) < len(r.Grants) {
		r.index(used)
	}
	if carved := r.carvedUnderOtherNames(); len(carved) > 0 {
		r.index(slices.Concat(r.Grants, carved))
	}
}

// without returns the grants that do not meet the condition. It changes none, and copies them only if some does.
func without(grants []ResolvedGrant, condition func(*ResolvedGrant) bool) []ResolvedGrant {
	var kept []ResolvedGrant
	for i := range grants {
		if meets := condition(&grants[i]); meets && kept == nil {
			kept = append(make([]ResolvedGrant, 0, len(grants)-1), grants[:i]...)
		} else if !meets && kept != nil {
			kept = append(kept, grants[i])
		}
	}
	if kept == nil {
		return grants
	}
	return kept
}

// locateGrant fills in entry. It reports false for a grant that is left out.
func (r *resolver) locateGrant(grant *Grant, entry *ResolvedGrant) (source location, ok bool) {
	if grant.Origin == FromBaseline && grant.Path.InHome() && r.Host.Home == "" {
		return source, false
	}
	at, ok := r.locateEntry(grant.Path)
	// xcode-select links to a directory inside Xcode, whose tools load frameworks from the rest of it.
	if r.Host.OS == host.Darwin && grant.Path.At.InPreset() && strings.HasSuffix(at.path, ".app/Contents/Developer") {
		at.path = strings.TrimSuffix(at.path, "/Contents/Developer")
	}
	source = at
	if ok && grant.IsMount() {
		source, ok = r.locateEntry(grant.From)
	}
	if !ok {
		return source, false
	}
	*entry = ResolvedGrant{
		Kind: grant.Kind, Path: at.path, File: source.kind, Origin: grant.Origin, At: grant.Path.At,
		Optional: grant.onHost().Optional, Ensure: grant.onHost().Ensure, Links: at.links, SourceLinks: source.links, Entry: *grant,
	}
	// macOS has no tmpfs, so there the command gets the real directory.
	if grant.Kind.ShowsHost() || r.Host.OS == host.Darwin && grant.Origin != FromBaseline {
		entry.Source = source.path
	}
	if r.Host.OS == host.Linux && !r.fitsFreshMounts(entry) {
		return source, false
	}
	return source, r.fitsFile(entry)
}

// fitsFreshMounts turns a grant of what every sandbox has in /proc and /dev into just that.
func (r *resolver) fitsFreshMounts(g *ResolvedGrant) bool {
	inProc, inDev := paths.Within(g.Path, procDir), g.Path == devDir || isStandardDevice(g.Path)
	switch {
	case g.Renames() && (inProc || inDev || paths.Within(g.Source, procDir) || g.Source == "/"),
		g.Kind == Tmpfs && (inProc || inDev), inProc && g.Kind != ReadOnly:
		r.diags.Add(diag.Errorf(g.At, "%q would replace or expose the host's /proc or /dev", g.Entry.onHost().Text).
			WithHint("every sandbox has a read-only /proc and a minimal /dev of its own; name other devices in devices"))
		return false
	case inProc:
		g.Kind, g.Path, g.Source, g.File = FreshProc, procDir, "", host.Dir
	case inDev:
		if g.Path == devDir {
			r.diags.Add(diag.Warningf(g.At, "the sandbox keeps a minimal /dev of its own").WithHint("name the devices that it needs in devices"))
		}
		g.Kind, g.Path, g.Source, g.File = FreshDev, devDir, "", host.Dir
	}
	return true
}

// fitsFile reports a grant whose file is of a kind that the attribute does not take.
func (r *resolver) fitsFile(g *ResolvedGrant) bool {
	if g.File == host.Missing || g.File == host.Assumed {
		return true
	}
	var wanted, hint string
	switch {
	case g.Kind == Socket && g.File != host.Socket:
		wanted = ", not a socket"
	case g.Kind == Device && g.File != host.Device && g.File != host.Dir:
		wanted = ", not a device"
	case (g.Kind == Tmpfs || g.Ensure) && g.File != host.Dir:
		wanted = ", not a directory"
	case g.Kind != Socket && g.File == host.Socket:
		hint = "a socket is reachable only if sockets names it"
	case g.Kind != Device && g.File == host.Device && r.Host.OS == host.Linux:
		hint = "a device is usable only if devices names it"
	default:
		return true
	}
	if written := g.Entry.onHost(); g.Origin != FromBaseline {
		r.diags.Add(diag.Errorf(written.At, "%q is a %s%s", written.Text, g.File, wanted).WithHint("%s", hint))
	}
	return false
}

// inWritableGrant reports whether a command under this policy could have created the host's file at path.
func (r *Resolved) inWritableGrant(path string) bool {
	for dir := range paths.Upward(paths.Parent(path)) {
		if r.writable[r.Fold(dir)] {
			return true
		}
	}
	return false
}

// withoutUntrustedLinks refuses grants that a link in a writable grant leads beyond what the others allow.
func (r *resolver) withoutUntrustedLinks(entries []ResolvedGrant) []ResolvedGrant {
	untrustedLink := func(g *ResolvedGrant) (Link, bool) {
		for _, links := range [...][]Link{g.SourceLinks, g.Links} {
			if i := slices.IndexFunc(links, func(link Link) bool { return r.inWritableGrant(link.Path) }); i >= 0 {
				return links[i], true
			}
		}
		return Link{}, false
	}
	trusted := without(entries, func(g *ResolvedGrant) bool { _, is := untrustedLink(g); return is })
	if len(trusted) == len(entries) {
		return entries
	}
	r.index(trusted)
	return without(entries, func(g *ResolvedGrant) bool {
		link, is := untrustedLink(g)
		if !is || r.grantedAnyway(g) {
			return false
		}
		if g.Origin != FromBaseline {
			problem := diag.Errorf(g.Entry.onHost().At, "%q leads through %s, a link inside a writable grant", g.Entry.onHost().Text, link.Path).
				WithHint("if the link is yours, grant %q under that name", g.hostPath())
			problem.Detail = "a command in an earlier sandbox could have made the link, and so chosen " + g.hostPath()
			r.diags.Add(problem)
		}
		return true
	})
}

// grantedAnyway reports whether the indexed grants already allow all that g would.
func (r *resolver) grantedAnyway(g *ResolvedGrant) bool {
	other, _ := r.enclosing(g.hostPath())
	for other != nil && r.narrowsOwnGrant(other) {
		other = r.Above(other.Path)
	}
	switch {
	case g.Kind == FreshProc || g.Kind == FreshDev:
		return true
	case other == nil || other.Renames():
		return false
	case g.Kind == ReadOnly && (g.Renames() || g.Origin == FromBaseline):
		// Any other would carve its target out of a writable grant only until the link is replaced.
		return other.Kind == ReadOnly || other.Kind == ReadWrite
	}
	return other.Kind == g.Kind || (g.Kind == Tmpfs || g.Kind == ReadWrite) && other.ChangesHost()
}

// Missing returns an error for each grant that must exist when the sandbox starts, and does not.
func (r *Resolved) Missing() (missing diag.List) {
	for _, grant := range r.Grants {
		if grant.Source == "" || grant.File != host.Missing || grant.Optional || grant.Ensure {
			continue
		}
		written := grant.Entry.onHost()
		problem := diag.Errorf(written.At, "%s does not exist", grant.Source)
		switch {
		case *written == r.Policy.Code.JavaScript.Root():
			missing.Add(problem.WithHint("write ensure_dir(%q) to have it created", written.Text))
		case grant.Kind == Socket || grant.Kind == Device:
			missing.Add(problem.WithHint("write optional(%q) to run without it", written.Text))
		default:
			missing.Add(problem.WithHint("write ensure_dir(%q) to have it created, or optional(%[1]q) to run without it", written.Text))
		}
	}
	return missing
}
