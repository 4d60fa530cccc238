package policyfile

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/git/remote"
)

// IsPolicyName reports whether a search of a directory takes a file of this base name to be a policy.
func IsPolicyName(name string) bool {
	return name == "policy.hcl" || name == "cordon.hcl" || strings.HasSuffix(name, ".cordon.hcl")
}

// isSkippedDir reports whether a search stays out of directories of this name.
func isSkippedDir(name string) bool {
	return name == ".git" || name == "node_modules" || name == remote.ModulesDir
}

// IsRuleName reports whether a file in a directory of rules is read as Rego.
func IsRuleName(name string) bool {
	return strings.HasSuffix(name, ".rego") && !strings.HasSuffix(name, "_test.rego")
}

// Find returns the files among paths, and the policies under the directories among
// them, each once. No path means ".". The search follows no link to a directory, and
// stays out of .git, node_modules and cordonc_modules. It goes on past what it cannot read.
func Find(paths []string) (files []string, failures []error) {
	return FindVisiting(paths, func(string) {})
}

// FindVisiting is [Find] that also calls visit with each directory that it searches.
func FindVisiting(paths []string, visit func(dir string)) (files []string, failures []error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	fail := func(name string, err error) {
		failures = append(failures, &FileError{name, fmt.Errorf("cannot read %s: %w", escape.Printable(name), Cause(err))})
	}
	for _, root := range paths {
		switch info, err := os.Stat(root); {
		case err != nil:
			fail(root, err)
		case !info.IsDir():
			files = append(files, root)
		default:
			// The final separator makes the walk enter a root that is a link.
			_ = filepath.WalkDir(root+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
				switch {
				case err != nil:
					fail(name, err)
				case entry.IsDir() && !strings.HasSuffix(name, string(filepath.Separator)) && isSkippedDir(entry.Name()):
					return fs.SkipDir
				case entry.IsDir():
					visit(filepath.Clean(name))
				case IsPolicyName(entry.Name()):
					if target, err := os.Stat(name); err != nil {
						fail(name, err)
					} else if target.Mode().IsRegular() {
						files = append(files, name)
					}
				}
				return nil
			})
		}
	}
	return lists.DistinctBy(files, filepath.Clean), failures
}
