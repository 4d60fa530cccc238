package lockfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sync"

	"github.com/cordonc/cordonc/internal/base/atomicfile"
	"github.com/cordonc/cordonc/internal/git/remote"
)

// keepLineEnds stops git from converting the copies, which [Lock.Read] could not undo in one with both kinds of line end.
const attributesFile, keepLineEnds = ".gitattributes", "* -text\n"

// copyName matches what [storedAs] returns.
var copyName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{64}\.[A-Za-z]+$`) })

// Save writes the files that have been fetched, then the lock, and then removes the copies that it does not list.
// A lock that has lost its last pin is removed. If nothing was fetched or dropped, nothing is touched.
func (l *Lock) Save() error {
	if len(l.stored) == 0 && !l.pruned {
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
	listed := l.copies()
	l.stored[attributesFile] = []byte(keepLineEnds)
	for name, data := range l.stored {
		if listed[name] {
			if err := atomicfile.Replace(modules, name, data); err != nil {
				return err
			}
		}
	}
	if len(listed) == 0 {
		defer root.Remove(remote.ModulesDir) //nolint:errcheck // It stays if it holds anything else.
		err = root.Remove(remote.LockFile)
	} else {
		err = atomicfile.Replace(root, remote.LockFile, text)
	}
	if err != nil {
		return err
	}
	entries, err := fs.ReadDir(modules.FS(), ".")
	for _, entry := range entries {
		if name := entry.Name(); !listed[name] && !entry.IsDir() && (name == attributesFile || copyName().MatchString(name)) {
			err = errors.Join(err, modules.Remove(name))
		}
	}
	return err
}

// copies returns the names that belong in the directory of vendored files.
func (l *Lock) copies() map[string]bool {
	names := map[string]bool{}
	for _, r := range l.Repositories {
		for name, hash := range r.Files {
			names[storedAs(hash, name)], names[attributesFile] = true, true
		}
	}
	return names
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
