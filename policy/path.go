package policy

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
)

// Path is a path or pattern as a policy spells it.
type Path struct {
	Text string
	// Dir is the absolute directory at which a relative Text starts. Empty means the current one.
	Dir string
	// Optional lets a granted path be absent. Ensure has the runner create it as a directory.
	Optional, Ensure bool
	At               diag.Range
}

// anyDepth is the component of a pattern that matches any number of directories.
const anyDepth = "**"

// Floats reports whether the pattern applies under every grant that the user makes.
func (p Path) Floats() bool { return p.Text == anyDepth || strings.HasPrefix(p.Text, anyDepth+"/") }

// InHome reports whether the path starts at the home directory.
func (p Path) InHome() bool { return p.Text == "~" || strings.HasPrefix(p.Text, "~/") }

// IsRelative reports whether the path starts at Dir.
func (p Path) IsRelative() bool { return !p.Floats() && !p.InHome() && !strings.HasPrefix(p.Text, "/") }

// String returns a spelling that means the same in any file: it starts with "/",
// "~" or "**", or with "." if Dir is the current directory. It keeps "..", whose
// meaning depends on links.
func (p Path) String() string {
	text := p.Text
	if p.IsRelative() {
		if p.Dir == "" {
			return strings.Join(append([]string{"."}, components(text)...), "/")
		}
		text = p.Dir + "/" + text
	}
	// Most paths are spelled this way already.
	if text == path.Clean(text) {
		return text
	}
	joined := strings.Join(components(text), "/")
	if strings.HasPrefix(text, "/") {
		return "/" + joined
	}
	return joined
}

// components splits a path at its slashes, leaving out what has no effect.
func components(path string) []string {
	return slices.DeleteFunc(strings.Split(path, "/"), func(name string) bool { return name == "" || name == "." })
}

// Within reports whether path is dir or lies under it. Both are clean and absolute.
func Within(path, dir string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && (rest == "" || rest[0] == '/' || dir == "/")
}

// Rebase returns the name that path, which is within from, has once from is called to.
func Rebase(path, from, to string) string {
	rest := strings.TrimPrefix(path[len(from):], "/")
	if rest == "" {
		return to
	}
	return child(to, rest)
}

// ComparePaths orders clean paths so that each directory comes just before all that it holds.
func ComparePaths(a, b string) int {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return int(a[i]) - int(b[i])
		}
	}
	return len(a) - len(b)
}

// Outermost returns the items in the order of their clean paths, less those that lie at or under an earlier one.
func Outermost[T any](items []T, pathOf func(T) string) (kept []T) {
	byPath := func(a, b T) int { return ComparePaths(pathOf(a), pathOf(b)) }
	for _, item := range slices.SortedStableFunc(slices.Values(items), byPath) {
		if len(kept) == 0 || !Within(pathOf(item), pathOf(kept[len(kept)-1])) {
			kept = append(kept, item)
		}
	}
	return kept
}

func child(dir, name string) string {
	if dir == "/" {
		return dir + name
	}
	return dir + "/" + name
}

func parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 1)] }

// Upward yields a clean absolute path and then each directory above it.
func Upward(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := path; yield(at) && at != "/"; {
			at = parent(at)
		}
	}
}
