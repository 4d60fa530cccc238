package learn

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// surplus is what the grant of a directory gives beyond what the command used.
// Each list has the outermost such entries.
type surplus struct {
	// unused were never touched. Of a directory that was only looked at, it has "DIR/*".
	unused []string
	// unread were only looked at, or are a preset's to give. Hiding them could change what the command does.
	unread []string
	// unchanged were used, but need not be writable.
	unchanged []string
}

// treeUse says which directories have something in them that was used, or changed.
type treeUse struct{ used, changed map[string]bool }

func (t *Trace) treeUse() treeUse {
	tree := treeUse{map[string]bool{}, map[string]bool{}}
	for file, u := range t.files {
		for dir := range paths.Upward(path.Dir(file)) {
			tree.used[dir] = true
			tree.changed[dir] = tree.changed[dir] || u.named || u.written
		}
	}
	return tree
}

// protectUnused takes back what the granted directories give for no reason, and
// names what it cannot. base has the presets and nothing else.
func (d *draft) protectUnused(base *policy.Resolved) {
	tree, writable := d.treeUse(), lists.Map(d.readWrite, d.locate)
	dirs := slices.Concat(writable, lists.Map(d.readOnly, d.locate))
	if slices.ContainsFunc(d.presets, preset.isGit) && base.Look(d.policy.WorkingDir).Source != "" {
		dirs = append(dirs, d.policy.WorkingDir)
	}
	slices.SortFunc(dirs, paths.Compare)
	dirs = slices.Compact(dirs)
	for _, dir := range dirs {
		if d.isOwn(dir) || !d.kind(dir).IsDir() {
			continue
		}
		search := surplusSearch{draft: d, base: base, tree: tree, grants: dirs}
		search.visit(dir, slices.Contains(writable, dir))
		hidden, readable := d.pickForListing(dir, search.unused)
		frozen, changeable := d.pickForListing(dir, search.unchanged)
		d.deny, d.denyWrite = append(d.deny, hidden...), append(d.denyWrite, frozen...)
		if slices.Contains(writable, dir) {
			changeable = append(changeable, readable...)
		}
		readable = append(readable, search.unread...)
		d.showsUnread = d.showsUnread || len(readable) > 0
		d.review(dir, "read what it did not", readable)
		d.review(dir, "change what it did not", changeable)
	}
}

type surplusSearch struct {
	*draft
	surplus
	base *policy.Resolved
	tree treeUse
	// grants each have a search of their own.
	grants []string
}

func (s *surplusSearch) visit(dir string, writable bool) {
	entries, _ := s.places.files.ReadDir(dir)
	for _, entry := range entries {
		file := path.Join(dir, entry.Name)
		u, view := s.files[file], s.base.Look(file)
		switch {
		case entry.Kind != host.File && !entry.Kind.IsDir():
			// A rule for a link would fall on its target.
			continue
		case file == s.file || slices.Contains(s.grants, file) || u != nil && u.named:
			continue
		case view.Rule != nil && view.Rule.Effect == policy.EffectDeny || view.Source == file && view.Access == policy.CanWrite:
			continue
		}
		isRead := u != nil && (u.read || u.written)
		isChanged := s.tree.changed[file] || u != nil && u.written
		hide := ""
		switch {
		case s.tree.used[file] || isRead && entry.Kind.IsDir():
			s.visit(file, writable && isChanged)
		case isRead:
		case view.Source == file || u != nil && !entry.Kind.IsDir() || !isSpellable(file):
			s.unread = append(s.unread, file)
		case u == nil:
			hide = file
		case !s.isEmpty(file):
			hide = file + "/*"
		}
		if hide != "" {
			s.unused = append(s.unused, hide)
		}
		if writable && !isChanged && hide != file && view.Rule == nil && isSpellable(file) {
			s.unchanged = append(s.unchanged, file)
		}
	}
}

func (p places) isEmpty(dir string) bool {
	entries, _ := p.files.ReadDir(dir)
	return len(entries) == 0
}

func isDotFile(name string) bool {
	return strings.HasPrefix(path.Base(strings.TrimSuffix(name, "/*")), ".")
}

// pickForListing picks as many of the entries under dir as a reader will go through: all of them, or else
// the dot files and dir's own entries, or else the dot files. Outside the project it is all or none,
// since a large tree there is mostly software.
func (d *draft) pickForListing(dir string, entries []string) (picked, left []string) {
	const mostLines = 20
	slices.SortFunc(entries, paths.Compare)
	if len(entries) <= mostLines {
		return entries, nil
	} else if project := d.project(); project == "" || !paths.Within(dir, project) && !paths.Within(project, dir) {
		return nil, entries
	}
	isProminent := func(name string) bool { return isDotFile(name) || path.Dir(strings.TrimSuffix(name, "/*")) == dir }
	for _, picks := range []func(string) bool{isProminent, isDotFile} {
		picked = slices.DeleteFunc(slices.Clone(entries), func(name string) bool { return !picks(name) })
		if len(picked) <= mostLines {
			return picked, slices.DeleteFunc(entries, picks)
		}
	}
	return nil, entries
}

// review adds a comment that names some of the entries, dot files and short paths first.
func (d *draft) review(dir, what string, entries []string) {
	const mostNamed = 5
	if len(entries) == 0 {
		return
	}
	rank := func(name string) int {
		if isDotFile(name) {
			return 0
		}
		return strings.Count(name, "/")
	}
	slices.SortFunc(entries, func(a, b string) int { return cmp.Or(rank(a)-rank(b), paths.Compare(a, b)) })
	names := strings.Join(lists.Map(entries[:min(len(entries), mostNamed)], func(name string) string { return strings.TrimPrefix(name, dir+"/") }), ", ")
	if len(entries) > mostNamed {
		names += fmt.Sprintf(" and %d more", len(entries)-mostNamed)
	}
	d.reviews = append(d.reviews, fmt.Sprintf("REVIEW: in %s it can %s: %s", d.spell(dir), what, names))
}

// addSecrets adds the secrets preset if files that the command did not read stay readable, and it needs none that the preset hides.
func (d *draft) addSecrets(checker Checker) {
	if !d.showsUnread || slices.Contains(d.Given.Presets, "secrets") {
		return
	}
	alone := draft{Trace: d.Trace, file: d.file, command: d.command, presets: []preset{{name: "secrets"}}, readOnly: d.readOnly, readWrite: d.readWrite, ensured: d.ensured}
	if slices.ContainsFunc(d.presets, preset.isGit) {
		alone.readOnly = append(slices.Clip(d.readOnly), d.policy.WorkingDir)
	}
	r, err := checker.Resolve(alone.text())
	if err != nil {
		return
	}
	for file, u := range d.files {
		// Git takes a hidden file that it tracks for a changed one.
		needed := u.read || u.written || u.named || d.programs["git"] || slices.Contains(d.readOnly, file)
		if rule := r.HostCursor(file).Protection(false); needed && rule != nil && rule.Effect == policy.EffectDeny && !d.isReplaced(file, d.presets) {
			return
		}
	}
	d.presets = append(d.presets, alone.presets...)
}
