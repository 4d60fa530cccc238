package policy

import (
	"runtime"
	"slices"
	"sync"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/base/progress"
)

// staticTrees hold installed software or the kernel's own files, and so no
// sockets. They are large, and a search of them would slow every build.
var staticTrees = []string{
	"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib32", "/usr/lib64", "/usr/libexec", "/usr/include", "/usr/share", "/nix/store", "/gnu/store", "/sys",
}

// StaticTrees returns the trees that are not searched for sockets and pipes.
func StaticTrees() []string { return slices.Clone(staticTrees) }

func isStatic(path string) bool {
	return paths.WithinAny(path, staticTrees)
}

// walker searches the granted trees in parallel. It lists a directory only if
// a wildcard could match in it or sockets are sought, and otherwise looks up names.
type walker struct {
	*Resolved
	// stops are directories that have a walk of their own, or that the command cannot see.
	stops map[string]bool
	// tops, unless nil, are the only directories in which a "**" matches. Such a walk is for links alone.
	tops  map[string]bool
	spare chan struct{}
	wait  sync.WaitGroup
	task  *progress.Task

	mutex sync.Mutex
	findings
}

type findings struct {
	matches []Match
	// sockets and pipes are sought together. Both take writes on a read-only mount.
	sockets, pipes []string
	// links are those that a rule matches or passes through.
	links []stop
	// unlistable are directories in which a rule could match unseen.
	unlistable []stop
}

// stop is a path, and the state of the rules before and after its last name.
type stop struct {
	path          string
	before, after state
}

// walkRoot is a tree of the host to search.
type walkRoot struct {
	path    string
	sockets bool
}

// grantedTrees returns the host directories that grants show.
func (r *Resolved) grantedTrees(sockets bool) (roots []walkRoot) {
	position := map[string]int{}
	for _, grant := range r.Grants {
		if grant.Source == "" || !grant.File.IsDir() {
			continue
		}
		if _, listed := position[grant.Source]; !listed {
			position[grant.Source] = len(roots)
			roots = append(roots, walkRoot{path: grant.Source})
		}
		root := &roots[position[grant.Source]]
		root.sockets = root.sockets || sockets && !isStatic(grant.Source) && (grant.Origin != FromBaseline || len(r.mountsOf) > 0 && len(r.Names(grant.Source)) > 1)
	}
	return roots
}

func (r *Resolved) walk(roots []walkRoot, tops map[string]bool) findings {
	w := walker{Resolved: r, tops: tops, stops: map[string]bool{}, spare: make(chan struct{}, runtime.GOMAXPROCS(0))}
	w.task = progress.Start("searching directories", 0)
	defer w.task.Done()
	for _, grant := range r.Grants {
		if grant.Source != "" {
			w.stops[grant.Source] = true
		}
		if grant.Source != grant.Path && !r.showsHost(grant.Path) {
			w.stops[grant.Path] = true
		}
	}
	for _, root := range roots {
		w.enter(root.path, r.rules.at(root.path), root.sockets)
	}
	w.wait.Wait()
	return w.findings
}

// enter searches a directory on another goroutine if a core is free, and otherwise on this one.
func (w *walker) enter(dir string, s state, sockets bool) {
	if s.sealed() && len(s.live()) == 0 {
		return
	}
	select {
	case w.spare <- struct{}{}:
		w.wait.Go(func() {
			w.search(dir, s, sockets)
			<-w.spare
		})
	default:
		w.search(dir, s, sockets)
	}
}

func (w *walker) search(dir string, s state, sockets bool) {
	w.task.Step()
	if !w.Host.Files.Complete() {
		// Where every path exists, "**/a/a" would lead down for ever.
		s.loops = nil
	}
	linksOnly := w.isShallow(s)
	if linksOnly && !w.tops[dir] {
		s.loops = nil
	}
	// In a hidden directory only links matter: their targets keep the protection of their names.
	visible := !s.sealed() && !linksOnly
	sockets = sockets && visible && w.Host.Files.Complete() && !slices.Contains(staticTrees, dir)
	live := s.live()
	entries, err := w.candidates(dir, live, sockets)
	if err != nil && !paths.IsMissing(err) && len(live) > 0 && visible {
		w.record(func() { w.unlistable = append(w.unlistable, stop{path: dir, after: s}) })
	}
	for _, entry := range entries {
		if linksOnly && entry.Kind == host.File {
			continue
		}
		next := w.rules.step(s, entry.Name)
		matched := len(next.matched) > len(s.matched)
		if !matched && (entry.Kind == host.File || entry.Kind == host.Device) {
			continue
		}
		path := paths.Child(dir, entry.Name)
		if matched && visible {
			w.record(func() { w.matches = append(w.matches, Match{path, entry.Kind}) })
		}
		switch {
		case entry.Kind == host.Socket && sockets:
			w.record(func() { w.findings.sockets = append(w.findings.sockets, path) })
		case entry.Kind == host.Pipe && sockets:
			w.record(func() { w.findings.pipes = append(w.findings.pipes, path) })
		case entry.Kind == host.Link && (matched || len(next.active) > 0):
			w.record(func() { w.links = append(w.links, stop{path, s, next}) })
		case w.isShallow(next) && !slices.ContainsFunc(next.active, (*node).leadsOn):
		case entry.Kind.IsDir() && !w.stops[path] && !w.tops[path]:
			w.enter(path, next, sockets)
		}
	}
}

func (w *walker) isShallow(s state) bool {
	return w.tops != nil && !slices.ContainsFunc(s.loops, func(n *node) bool { return n.holdsRules })
}

func (w *walker) record(add func()) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	add()
}

// candidates returns the entries of a directory that could matter.
func (w *walker) candidates(dir string, live []*node, sockets bool) (entries []host.Entry, err error) {
	// Past a few names, one listing is cheaper than looking up each.
	const fewNames = 64
	needsListing := func(n *node) bool { return n.loops || len(n.wild) > 0 || n.irregular || len(n.literal) > fewNames }
	if w.Host.Files.Complete() && (sockets || slices.ContainsFunc(live, needsListing) || w.Host.OS == host.Darwin && len(live) > 0) {
		entries, err = w.Host.Files.ReadDir(dir)
		if err == nil || slices.ContainsFunc(live, needsListing) {
			return entries, err
		}
	}
	entries = nil
	for _, n := range live {
		for name, next := range n.literal {
			if n.loops || next.protects|next.excepts == 0 {
				continue
			}
			kind, err := w.Host.Files.Kind(paths.Child(dir, name))
			if err != nil {
				return nil, err
			}
			if entry := (host.Entry{Name: name, Kind: kind}); kind != host.Missing && (len(live) == 1 || !slices.Contains(entries, entry)) {
				entries = append(entries, entry)
			}
		}
	}
	return entries, nil
}

// leadsOn reports whether some name has an edge from the node.
func (n *node) leadsOn() bool { return len(n.literal)+len(n.wild) > 0 }

// live returns the nodes under which access could still change.
func (s state) live() (live []*node) {
	var hidden, excepted groupSet
	for _, rule := range s.matched {
		switch rule.Effect {
		case EffectDeny, EffectDenyWrite:
			hidden |= groupBit(rule.Group)
		case EffectExcept:
			excepted |= groupBit(rule.Group) &^ sharedGroups
		}
	}
	for _, nodes := range [...][]*node{s.loops, s.active} {
		for _, n := range nodes {
			if n.leadsOn() && (n.protects|n.excepts&hidden)&^excepted != 0 {
				live = append(live, n)
			}
		}
	}
	return live
}
