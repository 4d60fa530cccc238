//go:build !unix

package socketpair

import (
	"errors"
	"os"
)

// New is not supported on this system.
func New(string) (ours, theirs *os.File, err error) { return nil, nil, errors.ErrUnsupported }
