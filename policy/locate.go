package policy

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// maxLinks is how many links Linux follows in one path.
const maxLinks = 40

var errLinkLoop = errors.New("too many levels of symbolic links")

// Link is a symbolic link of the host that lies on the way to a grant.
type Link struct {
	Path, Target string
}

// hop is what lies at one path on the way to another.
type hop struct {
	// path is the path as the file system spells it.
	path string
	// target is set if there is a link to follow.
	target string
}

// trace walks down from the root as the kernel does, and returns where the names lead.
// It shows inspect each path, and the names still to come.
func trace(names []string, inspect func(path string, rest []string) hop) (string, error) {
	at, followed := "/", 0
	for len(names) > 0 {
		name := names[0]
		names = names[1:]
		if name == ".." {
			at = paths.Parent(at)
			continue
		}
		next := inspect(paths.Child(at, name), names)
		if next.target == "" {
			at = next.path
			continue
		}
		if followed++; followed > maxLinks {
			return next.path, errLinkLoop
		}
		if next.target[0] == '/' {
			at = "/"
		}
		names = append(paths.Split(next.target), names...)
	}
	return at, nil
}

// location is where a path leads on the host.
type location struct {
	path      string
	kind      host.Kind
	crossings []crossing
	// links are those of crossings.
	links []Link
	// closed is the first directory on the way that could not be searched, and why.
	closed string
	cause  error
}

// crossing is a link that was followed, and the names that were left at that point.
type crossing struct {
	Link
	rest []string
}

// linkFilter says whether to follow a link. It is told whether the link ends the path.
type linkFilter func(link string, last bool) bool

func everyLink(string, bool) bool { return true }

// locator follows paths on a host. It is not safe for concurrent use.
type locator struct {
	system host.OS
	files  host.FS
	// kinds has what files has answered. It is nil if files is a [Snapshot], which remembers that itself.
	kinds map[string]host.Kind
}

func newLocator(h *host.Host) locator {
	l := locator{system: h.OS, files: h.Files}
	if _, remembers := h.Files.(*snapshot); !remembers {
		l.kinds = map[string]host.Kind{}
	}
	return l
}

// locate follows every link in an absolute path.
func (l locator) locate(path string) (location, error) {
	follow := func() (location, error) { return l.locateNames(paths.Split(path), everyLink) }
	if s, remembers := l.files.(*snapshot); remembers {
		return s.locations.Get(systemPath{l.system, path}, follow)
	}
	return follow()
}

// locateNames follows names down from the root. What lies beyond a missing directory is taken as written.
func (l locator) locateNames(names []string, follows linkFilter) (location, error) {
	var found location
	var unfollowed, missing string
	kindOf := func(path string) host.Kind {
		switch {
		case unfollowed != "" && paths.Within(paths.Parent(path), unfollowed):
			return host.Missing // The host would look through the link that was just refused.
		case l.system == host.Linux && (isProcessEntry(path) || isStandardDevice(path)):
			return host.Assumed // A sandbox has files of its own there.
		case missing != "" && paths.Within(path, missing):
			return host.Missing
		}
		kind, err := l.kind(path)
		if err != nil && found.cause == nil {
			found.closed, found.cause = paths.Parent(path), err
		} else if err == nil && kind == host.Missing && l.files.Complete() {
			missing = path
		}
		return kind
	}
	var last hop
	var err error
	found.path, err = trace(names, func(path string, rest []string) hop {
		if found.kind = kindOf(path); found.kind == host.Missing {
			if spelled := spelledOnDisk(l.files, path); spelled != path {
				path, found.kind = spelled, kindOf(spelled)
			}
		}
		if last = (hop{path: path}); found.kind != host.Link {
			return last
		}
		if !follows(path, len(rest) == 0) {
			unfollowed = path
			return last
		}
		target, err := l.files.ReadLink(path)
		if err != nil {
			found.closed, found.cause = paths.Parent(path), err
			return last
		}
		found.crossings = append(found.crossings, crossing{Link{path, target}, rest})
		return hop{path, target}
	})
	if len(found.crossings) > 0 {
		found.links = lists.Map(found.crossings, func(c crossing) Link { return c.Link })
	}
	if found.path != last.path {
		found.kind = kindOf(found.path)
	}
	return found, err
}

func (l locator) kind(path string) (host.Kind, error) {
	if kind, known := l.kinds[path]; known {
		return kind, nil
	}
	kind, err := l.files.Kind(path)
	if err == nil && l.kinds != nil {
		l.kinds[path] = kind
	}
	return kind, err
}

// spelledOnDisk finds a name that is stored with its accents decomposed. HCL
// composes every string, so a policy has no way to spell such a name.
func spelledOnDisk(files host.FS, path string) string {
	dir := paths.Parent(path)
	name := strings.TrimPrefix(path[len(dir):], "/")
	if isASCII(name) {
		return path
	}
	entries, _ := files.ReadDir(dir)
	var spellings []string
	for _, entry := range entries {
		if norm.NFC.String(entry.Name) == norm.NFC.String(name) {
			spellings = append(spellings, entry.Name)
		}
	}
	if len(spellings) == 0 {
		return path
	}
	return paths.Child(dir, slices.Min(spellings))
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// start returns the directory at which a path starts, which is empty for the root, and the
// rest as the policy spells it. Only the rest can hold wildcards.
func (r *resolver) start(p Path) (dir, rest string, ok bool) {
	switch {
	case p.InHome() && r.Host.Home == "":
		r.reportUnplaced(p, "needs the home directory, which is not known")
		return "", "", false
	case p.InHome():
		return r.Host.Home, p.Text[1:], true
	case !p.IsRelative():
		return "", p.Text, true
	case p.Dir != "" || r.Host.Cwd != "":
		return cmp.Or(p.Dir, r.Host.Cwd), p.Text, true
	}
	r.reportUnplaced(p, "is relative, and its directory on the other system is not known")
	return "", "", false
}

// split is [resolver.start], name by name.
func (r *resolver) split(p Path) (start, rest []string, ok bool) {
	dir, text, ok := r.start(p)
	return paths.Split(dir), paths.Split(text), ok
}

// reportUnplaced reports a directory that is not known once, since one remedy serves every path
// and presets have dozens. It shows a line of the user's own if there is one.
func (r *resolver) reportUnplaced(p Path, why string) {
	problem := diag.Errorf(p.At, "%q %s", p.Text, why).WithHint("set HOME")
	if !r.Host.Local {
		problem = problem.WithHint(`for another system, "~" needs --home DIR and relative paths need --root DIR; --portable gives both a fixed place`)
	}
	if r.unplaced == nil {
		r.unplaced = new(len(r.diags))
		r.diags.Add(problem)
	} else if r.diags[*r.unplaced].At.InPreset() && !p.At.InPreset() {
		r.diags[*r.unplaced] = problem
	}
}

// locateEntry follows a path without wildcards, and reports why if it cannot.
func (r *resolver) locateEntry(p Path) (location, bool) {
	dir, path, ok := r.start(p)
	if !ok {
		return location{}, false
	}
	if dir != "" {
		path = dir + "/" + path
	}
	found, err := r.locate(path)
	if err != nil {
		r.diags.Add(diag.Errorf(p.At, "cannot follow %q: %v at %s", p.Text, err, found.path))
	}
	return found, err == nil
}

// Locator returns a function that follows the host's links in an absolute path,
// those that the sandbox cannot see included. It is not safe for concurrent use.
func (r *Resolved) Locator() func(path string) string {
	l := newLocator(&r.Host)
	return func(path string) string {
		// A loop of links leads to one of the links.
		found, _ := l.locate(path)
		return found.path
	}
}

// RealPath follows every link in an absolute path of the host. It returns where
// that leads, what is there, and the links on the way. A loop leads to a link.
func RealPath(h host.Host, path string) (string, host.Kind, []Link) {
	found, _ := newLocator(&h).locate(path)
	return found.path, found.kind, slices.Clone(found.links)
}
