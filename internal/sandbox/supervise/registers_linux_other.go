//go:build linux && !amd64 && !arm64

package supervise

import "golang.org/x/sys/unix"

// beforeCall is never reached, since there is no syscall filter for other processors.
func beforeCall(r unix.PtraceRegs, _, _, _, _ uint64) unix.PtraceRegs { return r }
