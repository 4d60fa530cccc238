// Package removeall removes a directory that a sandbox has used.
package removeall

import (
	"io/fs"
	"os"
	"path"
)

// Tree is [os.RemoveAll] that also removes read-only directories, such as those of Go's module cache.
func Tree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	root, err := os.OpenRoot(path.Dir(dir))
	if err != nil {
		return err
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), path.Base(dir), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = root.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
