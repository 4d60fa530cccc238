//go:build !linux && !darwin

package projectcache

import (
	"errors"
	"os"
)

func lock(string, bool) (*os.File, error) { return nil, errors.ErrUnsupported }
