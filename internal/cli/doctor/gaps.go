package doctor

import (
	"net"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// elsewhere is a path that no host has.
const elsewhere = "/cordonc-example"

// gaps returns those that run reports for any of the samples, so that what depends on the host is decided in one place.
func (b backendChecker) gaps() []Gap {
	gaps := []Gap{}
	for _, sample := range b.samples() {
		resolved, err := resolve(sample, b.host)
		if err != nil {
			continue // Such a policy is refused whatever it accepts.
		}
		for _, d := range dryRun(b.ctx, resolved, b.backend) {
			name := enforce.GapOf(d)
			if name != "" && !slices.ContainsFunc(gaps, func(gap Gap) bool { return gap.Name == name }) {
				gaps = append(gaps, Gap{Name: name, Cause: b.cause(d), Detail: d.Detail, Remedy: d.Hint})
			}
		}
	}
	return gaps
}

// cause says why there is a gap, without the sample's made-up paths.
func (b backendChecker) cause(d diag.Diagnostic) string {
	switch {
	case enforce.TmpfsOnHost.Matches(d):
		return "with no mounts, a tmpfs other than /tmp and the home directory gives access to the real directory"
	case enforce.MountRename.Matches(d):
		return "with no mounts, a mount block cannot show a file under another name"
	}
	return strings.ReplaceAll(d.Message, paths.Real(b.dir), "~")
}

// samples returns a policy for each thing that some host or backend cannot enforce. The home directory is the canaries'.
func (b backendChecker) samples() []policy.Policy {
	none := policy.New()
	samples := []policy.Policy{
		none.ReadWrite("~/work").Deny("~/work/.env"),
		none.ReadOnly("~/work").Deny("~/work/.env"),
		none.ReadOnly("~"),
		none.WithAllowNetwork(true),
		none.WithLimits(policy.Limits{Memory: policy.Limit[policy.Bytes]{Value: ballast}}),
		none.WithLimits(policy.Limits{Processes: policy.Limit[policy.Count]{Value: 100}}),
		none.WithLimits(policy.Limits{CPUs: policy.Limit[policy.MilliCPUs]{Value: policy.OneCPU}}),
		none.Tmpfs(elsewhere),
		none.Mount(elsewhere, "~/work", policy.ReadOnly),
	}
	if free, err := net.Listen("tcp", anyLoopbackPort); err == nil && free.Close() == nil {
		samples = append(samples, none.WithListenPorts(free.Addr().(*net.TCPAddr).AddrPort().Port()))
	}
	return samples
}
