package lint

import (
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// readFile reads a rule or a configuration as a policy is read: in any encoding, and within the same limit.
func readFile(name string, read func(string) ([]byte, error)) (*diag.File, error) {
	saved, err := read(name)
	if err != nil {
		return nil, err
	}
	file, problems := policyfile.Decode(name, saved)
	return file, problems.Err()
}
