package lint

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// callerPath stands, among a rule's paths, for each directory in the caller's PATH.
const callerPath = "$PATH"

// reached is a path that a rule watches, and a grant that shows it.
type reached struct {
	// Path is as the rule spells it.
	Path   string `json:"path"`
	Access string `json:"access"`
	// Part is true if the grant is for something under Path, and Named if it is for that or for Path itself.
	Part   bool     `json:"part"`
	Named  bool     `json:"named"`
	OnHost onHost   `json:"on_host"`
	Grant  grantRef `json:"grant"`
}

// watch is one path of one rule.
type watch struct {
	rule, written string
	// at is the path on the host, folded. Its last name may end in "*".
	at string
	// spelled is at before folding.
	spelled string
	linked  bool
}

// watchList is the rules' paths as they lie on one host.
type watchList struct {
	home string
	// fixed is sorted by [policy.ComparePaths], so that all under one grant are neighbours.
	fixed []watch
	// byDir has the fixed paths by the directory that holds them.
	byDir map[string][]watch
	// inGrants are the relative paths, which are sought at the top of each granted directory.
	inGrants []watch
}

// watcher finds the rules' paths once for each host.
type watcher struct {
	rules []*Rule
	lists sync.Map
}

func (w *watcher) on(r *policy.Resolved) *watchList {
	type machine struct {
		os         host.OS
		home, path string
		files      host.FS
	}
	list, _ := w.lists.LoadOrStore(machine{r.Host.OS, r.Host.Home, r.Host.Env["PATH"], r.Host.Files},
		sync.OnceValue(func() *watchList { return w.locate(r) }))
	return list.(func() *watchList)()
}

func (w *watcher) locate(r *policy.Resolved) *watchList {
	list := &watchList{byDir: map[string][]watch{}}
	locate := r.Locator()
	if r.Host.Home != "" {
		list.home = r.Fold(locate(r.Host.Home))
	}
	add := func(rule *Rule, written, absolute string) {
		// Both a link and what it leads to are ways to change what is found there.
		dir := locate(path.Dir(absolute))
		link, target := path.Join(dir, path.Base(absolute)), locate(absolute)
		for _, spelled := range slices.Compact([]string{link, target}) {
			one := watch{rule.Name, written, r.Fold(spelled), spelled, spelled != link}
			list.fixed = append(list.fixed, one)
			list.byDir[path.Dir(one.at)] = append(list.byDir[path.Dir(one.at)], one)
		}
	}
	for _, rule := range w.rules {
		for _, written := range rule.Paths {
			switch entry := (policy.Path{Text: written}); {
			case written == callerPath:
				for _, dir := range filepath.SplitList(r.Host.Env["PATH"]) {
					if path.IsAbs(dir) && !slices.Contains(rule.Paths, dir) {
						add(rule, path.Clean(dir), path.Clean(dir))
					}
				}
			case entry.IsRelative():
				list.inGrants = append(list.inGrants, watch{rule: rule.Name, written: path.Clean(written)})
			case !entry.InHome():
				add(rule, written, path.Clean(written))
			case r.Host.Home != "":
				add(rule, written, path.Join(r.Host.Home, written[1:]))
			}
		}
	}
	slices.SortStableFunc(list.fixed, func(a, b watch) int { return policy.ComparePaths(a.at, b.at) })
	return list
}

// reach returns, for each rule, the paths of its own that the policy's grants show.
func (g *gatherer) reach(list *watchList) map[string][]reached {
	found := map[string][]reached{}
	for i := range g.Grants {
		m := &g.Grants[i]
		if m.Source == "" || m.Origin == policy.FromBaseline {
			continue
		}
		source := g.Fold(m.Source)
		report := func(w watch, inside string, part bool) {
			view := g.Look(path.Join(m.Path, inside))
			if view.Grant != m || view.Access == policy.NoAccess {
				return
			}
			kind, _ := g.Host.Files.Kind(view.Source)
			file := describeFile(kind)
			file.Linked = w.linked
			found[w.rule] = append(found[w.rule], reached{w.written, view.Access.String(), part, inside == "", file, g.ref(m)})
		}

		first, _ := slices.BinarySearchFunc(list.fixed, source, func(w watch, at string) int { return policy.ComparePaths(w.at, at) })
		for _, w := range list.fixed[first:] {
			if !policy.Within(w.at, source) {
				break
			} else if w.at != source {
				report(w, lastNames(w.spelled, depth(w.at)-depth(source)), false)
			}
		}
		for at := range upward(source) {
			for _, w := range list.byDir[path.Dir(at)] {
				if prefix, open := strings.CutSuffix(w.at, "*"); w.at == at || open && strings.HasPrefix(at, prefix) {
					report(w, "", at != source)
				}
			}
		}
		for _, w := range list.inGrants {
			if inside, part, shown := g.seek(w.written, m); shown {
				report(w, inside, part)
			}
		}
	}
	return found
}

// seek finds a relative path such as ".git/hooks" in a grant of it, of a directory on its
// way, or of something in it. Failing that, the grant must hold its first name on this host.
func (g *gatherer) seek(relative string, m *policy.Mount) (inside string, part, shown bool) {
	if strings.Contains(m.Source, "/"+relative+"/") {
		return "", true, true
	}
	top := relative
	for start := relative; start != "."; start = path.Dir(start) {
		if top = start; strings.HasSuffix(m.Source, "/"+start) {
			return strings.TrimPrefix(relative[len(start):], "/"), false, true
		}
	}
	if m.File != host.Dir {
		return "", false, false
	}
	kind, _ := g.Host.Files.Kind(path.Join(m.Source, top))
	return relative, false, kind == host.Dir || top == relative && describeFile(kind).Exists
}

func depth(absolute string) int { return strings.Count(strings.TrimSuffix(absolute, "/"), "/") }

func lastNames(absolute string, count int) string {
	names := strings.Split(absolute, "/")
	return path.Join(names[len(names)-count:]...)
}
