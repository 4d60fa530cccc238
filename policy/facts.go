package policy

import (
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// Fold gives equal text for paths that name the same file on the host.
func (r *Resolved) Fold(path string) string { return r.key(path) }

// RulesAt returns the rules that match a path of the host or a directory above it, whatever is granted.
func (r *Resolved) RulesAt(hostPath string) []*Rule { return r.rules.at(hostPath).marks }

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
