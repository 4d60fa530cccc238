package lockfile

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// Kind is a kind of file that can have pins.
type Kind int

// The kinds. Settings count as a policy.
const (
	Script Kind = iota
	Policy
)

// CanPin reports whether a file of this kind could ask for one of that name.
func (k Kind) CanPin(name string) bool {
	extensions := []string{".js", ".cjs", ".json"}
	if k == Policy {
		extensions = []string{".hcl", ".json", ".ini", ".rego"}
	}
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

// CheckModuleName refuses a name that a module, ceiling or seccomp profile in a repository cannot have.
func CheckModuleName(file remote.File) error {
	if !policyfile.FormatOf(file.Path).IsExtensionOf(file.Path) {
		return fmt.Errorf("name a file that ends in .hcl, .json or .ini after the two slashes, as in git::%s//base.hcl", file.Repository)
	}
	return nil
}
