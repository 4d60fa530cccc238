package syntax

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/git/remote"
)

// IsRelative reports whether a require names a file beside the one that it is in.
func IsRelative(specifier string) bool {
	first, _, _ := strings.Cut(specifier, "/")
	return first == "." || first == ".."
}

// IsCode reports whether require would run a file of this name.
func IsCode(name string) bool {
	return slices.Contains([]string{".js", ".cjs"}, strings.ToLower(path.Ext(name)))
}

// IsData reports whether require would read a file of this name as JSON.
func IsData(name string) bool { return path.Ext(name) == ".json" }

// Candidates returns the files that a required path can mean, in order.
func Candidates(name string) []string {
	if IsCode(name) || IsData(name) {
		return []string{name}
	}
	return []string{name + ".js", name + ".json", path.Join(name, "index.js")}
}

// IsRemote reports whether a require is meant as a git URL.
func IsRemote(specifier string) bool {
	return !IsRelative(specifier) && (strings.Contains(specifier, "://") || strings.HasPrefix(specifier, "git@"))
}

// ParseRemote reads REPOSITORY/PATH, with an optional #REF. The repository ends at
// ".git/", or else two names after the host.
func ParseRemote(specifier string) (remote.File, error) {
	bad := func(why string) (remote.File, error) {
		return remote.File{}, fmt.Errorf("cannot require %q: %s", specifier, why)
	}
	location, ref, _ := strings.Cut(strings.TrimPrefix(specifier, "git+"), "#")
	scheme, _, _ := strings.Cut(location, "://")
	// Slashes before the file's path, if the repository is two names after the host.
	slashes := 5
	switch {
	case strings.HasPrefix(location, "git@") && scheme == location && strings.Contains(location, ":"):
		slashes = 2
	case scheme != "https" && scheme != "ssh" && scheme != "file":
		return bad("a git URL starts with https://, ssh://, file:// or git@HOST:")
	}
	if strings.ContainsFunc(specifier, func(r rune) bool { return r < ' ' }) || !remote.IsRef(ref) {
		return bad("it is not a git URL")
	}
	if len(specifier) > remote.MaxLength {
		return remote.File{}, fmt.Errorf("a git URL can have at most %d bytes", remote.MaxLength)
	}
	r := remote.File{Ref: ref}
	if before, after, found := strings.Cut(location, ".git/"); found {
		r.Repository, r.Path = before+".git", after
	} else if parts := strings.SplitN(location, "/", slashes+1); len(parts) > slashes && scheme != "file" {
		r.Repository, r.Path = strings.Join(parts[:slashes], "/"), parts[slashes]
	} else {
		return bad("write the repository, ending in .git, then the file's path")
	}
	if r.Path = path.Clean(r.Path); path.IsAbs(r.Path) || r.Path == ".." || strings.HasPrefix(r.Path, "../") {
		return bad("the path leaves the repository")
	}
	return r, nil
}

// Beside returns what a relative require in the file r means.
func Beside(r remote.File, specifier string) (remote.File, error) {
	r, err := r.Beside(specifier)
	if err != nil {
		return r, fmt.Errorf("cannot require %q: %w", specifier, err)
	}
	return r, nil
}
