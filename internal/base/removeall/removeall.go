// Package removeall removes a directory that a sandbox has used.
package removeall

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Tree is [os.RemoveAll] that also removes read-only directories, such as those of Go's module cache.
func Tree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	root, err := os.OpenRoot(filepath.Dir(dir))
	if err != nil {
		return err
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), filepath.Base(dir), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
