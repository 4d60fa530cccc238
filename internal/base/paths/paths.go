// Package paths compares and takes apart slash-separated paths. Unlike package path, it never cleans
// them: what ".." means depends on links.
package paths

import (
	"iter"
	"slices"
	"strings"
)

// Split splits a path at its slashes, leaving out what has no effect.
func Split(path string) []string {
	names := make([]string, 0, strings.Count(path, "/")+min(len(path), 1))
	for name := range strings.SplitSeq(path, "/") {
		if name != "" && name != "." {
			names = append(names, name)
		}
	}
	return names
}

// IsTidy reports whether [Split] would leave out nothing that follows a slash.
func IsTidy(path string) bool {
	for i := range len(path) {
		if rest := path[i+1:]; path[i] == '/' && (rest == "" || rest[0] == '/' || rest == "." || strings.HasPrefix(rest, "./")) {
			return false
		}
	}
	return true
}

// Within reports whether path is dir or lies under it. Both are clean and absolute.
func Within(path, dir string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && (rest == "" || rest[0] == '/' || dir == "/")
}

// WithinAny reports whether path is [Within] one of dirs.
func WithinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(path, dir) })
}

// Rebase returns the name that path, which is within from, has once from is called to.
func Rebase(path, from, to string) string {
	rest := strings.TrimPrefix(path[len(from):], "/")
	if rest == "" {
		return to
	}
	return Child(to, rest)
}

// Compare orders clean paths so that each directory comes just before all that it holds.
func Compare(a, b string) int {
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
	byPath := func(a, b T) int { return Compare(pathOf(a), pathOf(b)) }
	for _, item := range slices.SortedStableFunc(slices.Values(items), byPath) {
		if len(kept) == 0 || !Within(pathOf(item), pathOf(kept[len(kept)-1])) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Child returns the path of a name in a clean directory.
func Child(dir, name string) string {
	if dir == "/" {
		return dir + name
	}
	return dir + "/" + name
}

// Parent returns the directory of a clean absolute path. That of the root is the root.
func Parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 1)] }

// Upward yields a clean absolute path and then each directory above it.
func Upward(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := path; yield(at) && len(at) > 1; {
			at = Parent(at)
		}
	}
}
