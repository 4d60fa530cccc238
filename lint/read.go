package lint

import (
	"os"
	"path/filepath"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/lang"
)

// readFile reads a rule or a configuration as a policy is read: in any encoding, and within the same limit.
func readFile(name string, read func(string) ([]byte, error)) (*diag.File, error) {
	saved, err := read(name)
	if err != nil {
		return nil, err
	}
	file, problems := lang.Decode(name, saved)
	return file, problems.Err()
}

func isLink(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.Mode()&os.ModeSymlink != 0
}

// realName returns a file's absolute path, without links if it exists.
func realName(name string) string {
	name, _ = filepath.Abs(name)
	if target, err := filepath.EvalSymlinks(name); err == nil {
		return target
	}
	return name
}
