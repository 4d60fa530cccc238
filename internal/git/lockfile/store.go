package lockfile

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/cordonc/cordonc/internal/base/atomicfile"
	"github.com/cordonc/cordonc/internal/base/nofollow"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// readIn reads a file under a directory whose path has no links. A sandbox may have
// written there, so it follows no link, which could lead to a file that was hidden.
func readIn(dir, name string) ([]byte, error) {
	data, err := nofollow.Read(filepath.Join(dir, name), policyfile.MaxBytes+1)
	if len(data) > policyfile.MaxBytes {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", name)
	}
	return data, err
}

// Save writes the files that have been fetched, if any, and then the lock.
func (l *Lock) Save() error {
	if len(l.stored) == 0 {
		return nil
	}
	text, err := l.encode()
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(l.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	modules, err := openModules(root)
	if err != nil {
		return err
	}
	defer modules.Close()
	for name, data := range l.stored {
		if err := atomicfile.Replace(modules, name, data); err != nil {
			return err
		}
	}
	return atomicfile.Replace(root, remote.LockFile, text)
}

func openModules(root *os.Root) (*os.Root, error) {
	if err := root.Mkdir(remote.ModulesDir, 0o777); err != nil && !os.IsExist(err) {
		return nil, err
	}
	notDir := fmt.Errorf("%s is a link, or no directory", filepath.Join(root.Name(), remote.ModulesDir))
	named, err := root.Lstat(remote.ModulesDir)
	if err != nil || !named.IsDir() {
		return nil, notDir
	}
	// With "/." a pipe that took its place meanwhile fails, rather than blocks.
	modules, err := root.OpenRoot(remote.ModulesDir + "/.")
	if err != nil {
		return nil, err
	}
	if opened, err := modules.Stat("."); err != nil || !os.SameFile(named, opened) {
		_ = modules.Close()
		return nil, notDir
	}
	return modules, nil
}
