package atomicfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/cordonc/cordonc/internal/base/interrupt"
)

// Replace is [Write] for a directory that a sandbox may have written. A link or pipe of that name is replaced, and never followed.
func Replace(dir *os.Root, name string, content []byte) error {
	_, release := interrupt.Hold(context.Background())
	defer release()
	temporary := temporaryName()
	file, err := dir.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		existing, _ := dir.Lstat(name)
		if err = fill(file, existing, content); err == nil {
			err = dir.Rename(temporary, name)
		}
	}
	if err != nil {
		_ = dir.Remove(temporary)
		return fmt.Errorf("cannot write %s: %w", filepath.Join(dir.Name(), name), cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}
