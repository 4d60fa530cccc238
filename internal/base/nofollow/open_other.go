//go:build !linux && !darwin

package nofollow

import (
	"errors"
	"os"
	"path/filepath"
)

// open can check first, as no sandbox runs here to swap a name meanwhile.
func open(path string) (*os.File, error) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && resolved != filepath.Clean(path) {
		return nil, errLink
	}
	file, err := os.Open(path)
	return file, errors.Unwrap(err)
}
