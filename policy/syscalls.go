package policy

import (
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
)

// Syscalls is what a policy's syscalls blocks say.
type Syscalls struct{}

// SyscallTable is the filter that a resolved policy asks for.
type SyscallTable struct{}

// IsZero reports whether the policy says nothing about syscalls.
func (s Syscalls) IsZero() bool { return true }

// Places returns where the policy speaks of syscalls.
func (s Syscalls) Places() []diag.Range { return nil }

func (s Syscalls) merge(Syscalls) Syscalls { return s }

func (s Syscalls) resolve(host.Arch, bool) (SyscallTable, diag.List) { return SyscallTable{}, nil }
