//go:build unix

package guard

import (
	"fmt"
	"os"
	"syscall"
)

// socketPair joins cordonc to a worker. Unlike a pipe, a socket cannot be opened
// again through /dev/stdout by a script that may write files. Both ends block,
// which saves each call a trip through the runtime's poller.
func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot make the worker's socket: %w", err)
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	return os.NewFile(uintptr(ends[0]), "worker"), os.NewFile(uintptr(ends[1]), "worker"), nil
}
