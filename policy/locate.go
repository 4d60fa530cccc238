package policy

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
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

// locate follows names on the host. What lies beyond a missing directory is taken as written.
func (r *resolver) locate(names []string, follows linkFilter) (location, error) {
	var found location
	var unfollowed string
	kindOf := func(path string) host.Kind {
		// The host would look through the link that was just refused.
		if unfollowed != "" && paths.Within(paths.Parent(path), unfollowed) {
			return host.Missing
		}
		kind, cached := r.kinds[path]
		if !cached {
			var err error
			if kind, err = r.hostKind(path); err == nil {
				r.kinds[path] = kind
			} else if found.cause == nil {
				found.closed, found.cause = paths.Parent(path), err
			}
		}
		return kind
	}
	var err error
	found.path, err = trace(names, func(path string, rest []string) hop {
		if kindOf(path) == host.Missing {
			path = r.spelledOnDisk(path)
		}
		if kindOf(path) != host.Link {
			return hop{path: path}
		}
		if !follows(path, len(rest) == 0) {
			unfollowed = path
			return hop{path: path}
		}
		target, err := r.Host.Files.ReadLink(path)
		if err != nil {
			found.closed, found.cause = paths.Parent(path), err
			return hop{path: path}
		}
		found.crossings = append(found.crossings, crossing{Link{path, target}, rest})
		return hop{path, target}
	})
	found.kind = kindOf(found.path)
	return found, err
}

// hostKind is the kind of a file on the host, except where a sandbox has files of its own.
func (r *Resolved) hostKind(path string) (host.Kind, error) {
	if r.Host.OS == host.Linux && (isProcessEntry(path) || isStandardDevice(path)) {
		return host.Assumed, nil
	}
	return r.Host.Files.Kind(path)
}

// spelledOnDisk finds a name that is stored with its accents decomposed. HCL
// composes every string, so a policy has no way to spell such a name.
func (r *Resolved) spelledOnDisk(path string) string {
	dir := paths.Parent(path)
	name := strings.TrimPrefix(path[len(dir):], "/")
	if isASCII(name) {
		return path
	}
	entries, _ := r.Host.Files.ReadDir(dir)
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
	return !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
}

// split returns the directory at which a path starts, and the rest as the policy spells it.
// Only the rest can hold wildcards.
func (r *resolver) split(p Path) (start, rest []string, ok bool) {
	rest = paths.Split(p.Text)
	switch {
	case p.InHome() && r.Host.Home == "":
		r.reportUnplaced(p, "needs the home directory, which is not known")
		return nil, nil, false
	case p.InHome():
		return paths.Split(r.Host.Home), rest[1:], true
	case !p.IsRelative():
		return nil, rest, true
	case p.Dir != "":
		return paths.Split(p.Dir), rest, true
	case r.Host.Cwd != "":
		return paths.Split(r.Host.Cwd), rest, true
	}
	r.reportUnplaced(p, "is relative, and its directory on the other system is not known")
	return nil, nil, false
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
	start, rest, ok := r.split(p)
	if !ok {
		return location{}, false
	}
	found, err := r.locate(append(start, rest...), everyLink)
	if err != nil {
		r.diags.Add(diag.Errorf(p.At, "cannot follow %q: %v at %s", p.Text, err, found.path))
	}
	return found, err == nil
}

// Locator returns a function that follows the host's links in an absolute path,
// those that the sandbox cannot see included. It is not safe for concurrent use.
func (r *Resolved) Locator() func(path string) string {
	walker := resolver{Resolved: r, kinds: map[string]host.Kind{}}
	return func(path string) string {
		// A loop of links leads to one of the links.
		found, _ := walker.locate(paths.Split(path), everyLink)
		return found.path
	}
}

// RealPath follows every link in an absolute path of the host. It returns where
// that leads, what is there, and the links on the way. A loop leads to a link.
func RealPath(h host.Host, path string) (string, host.Kind, []Link) {
	walker := resolver{Resolved: &Resolved{Host: h}, kinds: map[string]host.Kind{}}
	found, _ := walker.locate(paths.Split(path), everyLink)
	return found.path, found.kind, linksOf(found)
}
