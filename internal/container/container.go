// Package container shows a policy as a container: an image, which stands in for the
// baseline's files, and the mounts, variables and ports that an engine adds to it.
//
// Every container also has a read-only root, no capabilities and no way to gain privileges.
package container

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// Container is what every engine needs to know. The limits, the system calls and the variables to set are the Plan's.
type Container struct {
	// Plan is that of the policy without the grants that the image stands in for.
	*enforce.Plan
	// Mounts has at most one for each path, parents first.
	Mounts []Mount
	// Dir is where the command starts. If it is empty, the image decides.
	Dir string
	// Passed are the entries of pass_env. What every policy passes, such as PATH, is the image's to set.
	Passed []diag.Name
	// Ports are those on which the command can be reached.
	Ports []Port
}

// Port is an entry of listen_ports or publish_ports.
type Port struct {
	policy.Port
	// Public is true if other machines may connect.
	Public bool
}

// Gaps are those that [New] can report.
func Gaps() []enforce.Gap {
	return []enforce.Gap{
		enforce.DeniedPathCreation, enforce.LateMatch, enforce.HostSockets,
		enforce.ImageFiles, enforce.ImageEnv, enforce.WallTimeLimit, enforce.OutputLimit,
	}
}

// New returns the container for a policy, and the problems that it has under any engine.
// The network's are left to the caller, since engines differ there.
func New(r *policy.Resolved) (*Container, diag.List) {
	c, imageProblems := WithoutMounts(r)
	plan, problems := enforce.NewPlan(c.Resolved)
	c.Plan, c.Mounts = plan, mounts(plan)
	return c, slices.Concat(
		// Only the host can cause a late match, so it does not stop a build.
		enforce.WithLateMatches(problems, plan.Resolved, diag.Warning),
		imageProblems, plan.InexactLinks("a container"), plan.UnwatchedLimits(), enforce.UnseededFiles(r),
	)
}

// WithoutMounts is for an engine that does not show the host's files. The container has no steps or mounts, and only the image's problems.
func WithoutMounts(r *policy.Resolved) (*Container, diag.List) {
	c := &Container{
		Plan:   &enforce.Plan{Resolved: r.WithoutGrants(func(grant policy.ResolvedGrant) bool { return leftToImage(r, grant) })},
		Passed: slices.DeleteFunc(slices.Clone(r.Environment.Pass), func(name diag.Name) bool { return name.At.File == nil }),
		Ports:  lists.Map(r.Network.ListenPorts, func(port policy.Port) Port { return Port{port, r.Network.Publishes(port.Number)} }),
	}
	if r.Policy.WorkingDir.Text != "" || c.Look(r.WorkingDir).Source != "" {
		c.Dir = r.WorkingDir
	}
	return c, slices.Concat(c.coveredImage(), c.imageFiles(), c.imageEnv())
}

// leftToImage reports whether a grant is for installed software: the baseline's, or a preset's that may be missing.
// Inside a grant of the host's files it is a protection, and stays.
func leftToImage(r *policy.Resolved, grant policy.ResolvedGrant) bool {
	isSoftware := func(g *policy.ResolvedGrant) bool {
		return g.Kind == policy.ReadOnly && (g.Origin == policy.FromBaseline || g.Origin == policy.FromPreset && g.Optional && !g.Ensure)
	}
	for above := r.Above(grant.Path); above != nil; above = r.Above(above.Path) {
		if above.Source != "" && !isSoftware(above) {
			return false
		}
	}
	return isSoftware(&grant)
}

func (c *Container) coveredImage() diag.List {
	if root := c.Look("/").Grant; root != nil {
		return diag.List{diag.Errorf(root.At, "a container's root is its image, so nothing can be mounted there").WithHint("grant only the directories that are needed")}
	}
	return nil
}

// imageFiles reports the denies that reach beyond the mounts.
func (c *Container) imageFiles() (gaps diag.List) {
	if !c.Baseline {
		gaps.Add(enforce.ImageFiles.At(c.Policy.Baseline.At, "the image's files stay readable without the baseline"))
	}
	for _, rule := range c.Rules {
		if rule.Effect != policy.EffectDeny || rule.Floats || rule.Cause == policy.PolicyFile {
			continue
		}
		// A deny is about the host's name for a file, which a mount may show under another.
		mounted := slices.ContainsFunc(c.Grants, func(grant policy.ResolvedGrant) bool {
			return grant.Kind == policy.Tmpfs && paths.Within(rule.Anchor, grant.Path) || grant.Source != "" && paths.Within(rule.Anchor, grant.Source)
		})
		if !mounted {
			gaps.Add(enforce.ImageFiles.At(rule.Entry.At, "what the container itself has at %s stays readable", rule))
		}
	}
	return gaps
}

func (c *Container) imageEnv() (gaps diag.List) {
	for _, name := range c.Policy.UnsetEnv {
		gaps.Add(enforce.ImageEnv.At(name.At, "%s stays set if the image sets it", name.Text))
	}
	return gaps
}
