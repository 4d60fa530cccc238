// Package remote names files in git repositories, and where their pinned copies are kept.
package remote

import (
	"cmp"
	"slices"
	"strings"
)

// The lock file and the directory of vendored files, which lie beside the files that need them.
const (
	LockFile   = "cordonc.lock"
	ModulesDir = "cordonc_modules"
)

// IsVendored reports whether a path is a lock file, or lies among vendored files.
func IsVendored(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return strings.EqualFold(part, LockFile) || strings.EqualFold(part, ModulesDir)
	})
}

// File is a file in a git repository.
type File struct {
	// Repository is as git takes it.
	Repository string
	Path       string
	// Ref is a branch, tag or commit. Empty means the default branch.
	Ref string
}

func (r File) String() string {
	return strings.TrimSuffix(r.Repository+"/"+r.Path+"#"+r.Ref, "#")
}

// Revision is what git is asked to fetch.
func (r File) Revision() string { return cmp.Or(r.Ref, "HEAD") }
