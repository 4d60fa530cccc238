package lint

import (
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/lang"
)

// readFile reads a rule or a configuration as a policy is read: in any encoding, and within the same limit.
func readFile(name string) (*diag.File, error) {
	saved, err := lang.Read(name)
	if err != nil {
		return nil, err
	}
	file, problems := lang.Decode(name, saved)
	return file, problems.Err()
}
