//go:build unix

// Package socketpair joins this process to one that it starts.
package socketpair

import (
	"fmt"
	"os"
	"syscall"
)

// New returns two connected stream sockets, which are closed on exec. Both block, which
// saves each call a trip through the runtime's poller. The name is for errors.
func New(name string) (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot make the %s: %w", name, err)
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	return os.NewFile(uintptr(ends[0]), name), os.NewFile(uintptr(ends[1]), name), nil
}
