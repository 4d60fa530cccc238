//go:build linux || darwin

package run

import (
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// measureMemory has the inner stage hold the memory limit, and reports whether it can.
func (s *session) measureMemory() bool {
	if s.Policy.Host.OS == host.Linux {
		if view := s.Policy.Look("/proc/1"); view.Access == policy.NoAccess || view.Grant.Kind != policy.FreshProc {
			return false
		}
	}
	s.spec.Memory = uint64(s.Policy.Limits.Memory.Value)
	for _, grant := range s.Policy.Grants {
		if grant.Kind == policy.Tmpfs || grant.Kind == policy.FreshDev {
			s.spec.Tmpfs = append(s.spec.Tmpfs, grant.Path)
		}
	}
	return true
}
