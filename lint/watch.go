package lint

import (
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/hostfacts/sensitive"
	"github.com/cordonc/cordonc/policy"
)

// callerPath stands, among a rule's paths, for each directory in the caller's PATH.
const callerPath = "$PATH"

// reach is a grant, and the paths of one rule that it shows.
type reach struct {
	Grant grantRef  `json:"grant"`
	Paths []reached `json:"paths"`
}

type reached struct {
	// Path is as the rule spells it, and Source is the host's name for what the grant shows of it.
	Path     string          `json:"path"`
	Source   string          `json:"source"`
	Table    sensitive.Table `json:"table,omitzero"`
	Writable bool            `json:"writable,omitzero"`
	// Part is true if the grant is for something under Path, and Named if it is for that or for Path itself.
	Part   bool   `json:"part,omitzero"`
	Named  bool   `json:"named,omitzero"`
	OnHost onHost `json:"on_host"`
}

// watch is one path of one rule.
type watch struct {
	rule, written string
	table         sensitive.Table
	// spelled is the path on the host, and at is the same folded.
	spelled, at string
	linked      bool
}

// watchList is the rules' paths as they lie on one host.
type watchList struct {
	home string
	// fixed is sorted by [paths.Compare], so that all under one grant are neighbours.
	fixed []*watch
	// trees has the paths that were written with a final "/": a grant of anything under them counts.
	trees map[string][]*watch
	// inGrants are the relative paths, which are sought at the top of each granted directory.
	inGrants []watch
}

// watcher finds the rules' paths again only when the host changes.
type watcher struct {
	rules []*Rule
	mutex sync.Mutex
	// latest has one list for each system, as every portable build has a host of its own.
	latest map[host.OS]*hostWatch
}

type hostWatch struct {
	machine machineKey
	list    func() *watchList
}

type machineKey struct {
	home, path string
	files      host.FS
}

func (w *watcher) on(h host.Host) *watchList {
	machine := machineKey{h.Home, h.Env["PATH"], h.Files}
	w.mutex.Lock()
	latest := w.latest[h.OS]
	if latest == nil || latest.machine != machine {
		latest = &hostWatch{machine, sync.OnceValue(func() *watchList { return w.locate(&policy.Resolved{Host: h}) })}
		w.latest[h.OS] = latest
	}
	w.mutex.Unlock()
	return latest.list()
}

// locator follows the links in the rules' paths. Hundreds of those lie in a few directories, of which most are missing.
type locator struct {
	files  host.FS
	follow func(path string) string
	dirs   map[string]located
}

type located struct {
	// link has no links in its directories, and target none at all.
	link, target string
	missing      bool
}

func (l *locator) find(absolute string) located {
	dir, name := path.Split(absolute)
	if name == "" {
		return located{link: "/", target: "/"}
	}
	above, known := l.dirs[dir]
	if !known {
		above = l.find(paths.Parent(absolute))
		l.dirs[dir] = above
	}
	link := paths.Child(above.target, name)
	if above.missing {
		return located{link, link, true}
	}
	kind, err := l.files.Kind(link)
	// The disk may spell an accent in another way.
	if kind == host.Link || utf8.RuneCountInString(name) < len(name) {
		return located{link: link, target: l.follow(link)}
	}
	return located{link, link, kind == host.Missing && err == nil}
}

// locate uses only the host of r.
func (w *watcher) locate(r *policy.Resolved) *watchList {
	list := &watchList{trees: map[string][]*watch{}}
	locator := locator{r.Host.Files, r.Locator(), map[string]located{}}
	if r.Host.Home != "" {
		list.home = r.Fold(locator.follow(r.Host.Home))
	}
	add := func(rule *Rule, table sensitive.Table, written, absolute string) {
		// Both a link and what it leads to are ways to change what is found there.
		found := locator.find(absolute)
		for _, spelled := range slices.Compact([]string{found.link, found.target}) {
			one := &watch{rule.Name, path.Clean(written), table, spelled, r.Fold(spelled), spelled != found.link}
			list.fixed = append(list.fixed, one)
			if len(written) > 1 && strings.HasSuffix(written, "/") {
				list.trees[one.at] = append(list.trees[one.at], one)
			}
		}
	}
	for _, rule := range w.rules {
		for table, written := range rule.watched {
			switch entry := (policy.Path{Text: written}); {
			case written == callerPath:
				for _, dir := range filepath.SplitList(r.Host.Env["PATH"]) {
					if path.IsAbs(dir) {
						add(rule, table, written, path.Clean(dir))
					}
				}
			case entry.IsRelative():
				list.inGrants = append(list.inGrants, watch{rule: rule.Name, written: path.Clean(written), table: table})
			case !entry.InHome():
				add(rule, table, written, path.Clean(written))
			case r.Host.Home != "":
				add(rule, table, written, path.Join(r.Host.Home, written[1:]))
			}
		}
	}
	slices.SortStableFunc(list.fixed, func(a, b *watch) int { return paths.Compare(a.at, b.at) })
	return list
}

// reach returns, for each rule, the grants that show some of its paths.
func (g *inputBuilder) reach(list *watchList) map[string][]reach {
	found := map[string][]reach{}
	for i := range g.Grants {
		m := &g.Grants[i]
		if m.Source == "" || m.Origin == policy.FromBaseline {
			continue
		}
		byRule := map[string][]reached{}
		for w, inside := range g.watchedIn(m, list) {
			view := g.Look(path.Join(m.Path, inside))
			if view.Grant != m || view.Access == policy.NoAccess ||
				slices.ContainsFunc(byRule[w.rule], func(r reached) bool { return r.Source == view.Source }) {
				continue
			}
			kind, _ := g.Host.Files.Kind(view.Source)
			item := reached{
				Path: w.written, Table: w.table, Source: view.Source, Writable: view.Access == policy.CanWrite,
				Named: inside == "", Part: inside == "" && g.Fold(m.Source) != w.at, OnHost: describeFile(kind),
			}
			item.OnHost.Linked = w.linked
			byRule[w.rule] = append(byRule[w.rule], item)
		}
		for rule, paths := range byRule {
			found[rule] = append(found[rule], reach{g.ref(m), paths})
		}
	}
	return found
}

// watchedIn yields each watched path that a grant's source overlaps, with the way to it from there.
func (g *inputBuilder) watchedIn(m *policy.ResolvedGrant, list *watchList) iter.Seq2[watch, string] {
	source := g.Fold(m.Source)
	return func(yield func(watch, string) bool) {
		first, _ := slices.BinarySearchFunc(list.fixed, source, func(w *watch, at string) int { return paths.Compare(w.at, at) })
		for _, w := range list.fixed[first:] {
			if !paths.Within(w.at, source) {
				break
			} else if !yield(*w, lastNames(w.spelled, depth(w.at)-depth(source))) {
				return
			}
		}
		for dir := range paths.Upward(path.Dir(source)) {
			for _, w := range list.trees[dir] {
				if !yield(*w, "") {
					return
				}
			}
		}
		for _, w := range list.inGrants {
			if at, shown := g.seek(w.written, m); shown {
				if w.at = g.Fold(at); !yield(w, strings.TrimPrefix(at[min(len(m.Source), len(at)):], "/")) {
					return
				}
			}
		}
	}
}

// seek finds a relative path such as ".git/hooks" in a grant of it, of a directory on its
// way, or of something in it. Failing that, the path's first name must exist in the grant on this host.
func (g *inputBuilder) seek(relative string, m *policy.ResolvedGrant) (at string, shown bool) {
	if before, _, inside := strings.Cut(m.Source, "/"+relative+"/"); inside {
		return before + "/" + relative, true
	}
	top := relative
	for start := relative; start != "."; start = path.Dir(start) {
		if top = start; strings.HasSuffix(m.Source, "/"+start) {
			return m.Source + relative[len(start):], true
		}
	}
	if m.File != host.Dir {
		return "", false
	}
	kind, _ := g.Host.Files.Kind(path.Join(m.Source, top))
	return path.Join(m.Source, relative), kind == host.Dir || top == relative && describeFile(kind).Exists
}

func depth(absolute string) int { return strings.Count(strings.TrimSuffix(absolute, "/"), "/") }

func lastNames(absolute string, count int) string {
	names := strings.Split(absolute, "/")
	return path.Join(names[len(names)-count:]...)
}
