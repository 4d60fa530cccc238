package run

import (
	"slices"

	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/sandbox/supervise"
	"github.com/cordonc/cordonc/policy"
)

// socketsInNamespaces returns what the supervisor has to check: the host's sockets that a
// sandbox with namespaces can reach, and that this kernel's Landlock cannot restrict.
func socketsInNamespaces(s *session, landlock inner.Landlock) supervise.Sockets {
	showsHostFiles := func(g policy.ResolvedGrant) bool {
		return g.Origin != policy.FromBaseline && g.Source != "" && (g.Kind == policy.ReadOnly || g.Kind == policy.ReadWrite)
	}
	sockets := supervise.Sockets{
		Pathname: !landlock.RestrictsSockets() && !s.gaps.leavesOpen(enforce.HostSockets) &&
			(len(s.Policy.AskRoots) > 0 || slices.ContainsFunc(s.Policy.Grants, showsHostFiles)),
		Abstract: !landlock.RestrictsAbstractSockets() && !s.gaps.leavesOpen(enforce.AbstractSockets) && s.Policy.Network.Shared(),
	}
	if s.Trusted || !sockets.Any() || s.noSupervisor() != nil {
		return supervise.Sockets{}
	}
	return sockets
}
