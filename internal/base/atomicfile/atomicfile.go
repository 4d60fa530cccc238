// Package atomicfile replaces files so that a reader, a crash, an interrupt or a full disk finds the old content or the new.
package atomicfile

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/cordonc/cordonc/internal/base/interrupt"
)

// Write gives the named file the content. An existing file keeps its permissions and any
// link to it; a new one gets perm, less the umask. A device or pipe is written directly.
func Write(name string, content []byte, perm fs.FileMode) error {
	if err := write(name, content, perm); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

func write(name string, content []byte, perm fs.FileMode) error {
	existing, err := os.Stat(name)
	if err == nil {
		if !existing.Mode().IsRegular() {
			return os.WriteFile(name, content, perm)
		}
		if name, err = filepath.EvalSymlinks(name); err != nil {
			return err
		}
	}
	_, release := interrupt.Hold(context.Background())
	defer release()
	temporary := filepath.Join(filepath.Dir(name), temporaryName())
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	if err = fill(file, existing, content); err == nil {
		err = os.Rename(temporary, name)
	}
	if err != nil {
		_ = os.Remove(temporary)
	}
	return err
}

func temporaryName() string { return ".cordonc-" + rand.Text() }

// fill writes and closes the file that is to replace existing, which may be nil.
func fill(file *os.File, existing fs.FileInfo, content []byte) (err error) {
	if existing != nil && existing.Mode().IsRegular() {
		err = file.Chmod(existing.Mode().Perm())
		keepOwner(file, existing)
	}
	_, writeErr := file.Write(content)
	return cmp.Or(err, writeErr, file.Sync(), file.Close())
}
