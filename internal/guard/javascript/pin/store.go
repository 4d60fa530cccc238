package pin

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/cordonc/cordonc/internal/base/atomicfile"
	"github.com/cordonc/cordonc/internal/base/nofollow"
	"github.com/cordonc/cordonc/internal/guard/javascript/syntax"
)

// readIn reads a file under a directory whose path has no links. A sandbox may have
// written there, so it follows no link, which could lead to a file that was hidden.
func readIn(dir, name string) ([]byte, error) {
	data, err := nofollow.Read(filepath.Join(dir, name), maxFile+1)
	if len(data) > maxFile {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", name)
	}
	return data, err
}

// save writes the files, by their names in [syntax.ModulesDir], and then the lock.
func save(dir string, files map[string][]byte, l *lock) error {
	text, err := l.encode()
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	modules, err := openModules(root)
	if err != nil {
		return err
	}
	defer modules.Close()
	for name, data := range files {
		if err := atomicfile.Replace(modules, name, data); err != nil {
			return err
		}
	}
	return atomicfile.Replace(root, syntax.LockFile, text)
}

func openModules(root *os.Root) (*os.Root, error) {
	if err := root.Mkdir(syntax.ModulesDir, 0o777); err != nil && !os.IsExist(err) {
		return nil, err
	}
	notDir := fmt.Errorf("%s is a link, or no directory", filepath.Join(root.Name(), syntax.ModulesDir))
	named, err := root.Lstat(syntax.ModulesDir)
	if err != nil || !named.IsDir() {
		return nil, notDir
	}
	// With "/." a pipe that took its place meanwhile fails, rather than blocks.
	modules, err := root.OpenRoot(syntax.ModulesDir + "/.")
	if err != nil {
		return nil, err
	}
	if opened, err := modules.Stat("."); err != nil || !os.SameFile(named, opened) {
		_ = modules.Close()
		return nil, notDir
	}
	return modules, nil
}
