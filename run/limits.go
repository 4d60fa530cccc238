//go:build linux || darwin

package run

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cordonc/cordonc/policy"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/sandbox/cgroup"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/sandbox/janitor"
)

// cgroupLimit is a limit that a control group enforces.
type cgroupLimit struct {
	cgroup.Group
	limit Limit
	value uint64
}

// limits enforces the policy's limits, except output_size, which is the meter's.
type limits struct {
	cgroups []cgroupLimit
	// scope is nil unless systemd was asked for a place for the groups.
	scope    *cgroup.Scope
	scopeErr error
}

// findCgroups finds a place for each control group that the policy needs. One that has none is a gap.
func (lim *limits) findCgroups(s *session) (gaps diag.List) {
	find := func(limit Limit, controller cgroup.Controller, gap enforce.Gap, value int64, at diag.Range) {
		if value == 0 || s.gaps.leavesOpen(gap) {
			return
		}
		if s.Policy.Host.OS != host.Linux {
			gaps.Add(gap.At(at, "macOS has no way to enforce the %s limit", limit).WithHint(`move it into a platform "linux" block`))
		} else if group, err := lim.locateCgroup(s, controller); err != nil {
			gaps.Add(gap.At(at, "%v", err).WithHint("run as root, or in a login session of systemd with cgroups v2"))
		} else {
			lim.cgroups = append(lim.cgroups, cgroupLimit{group, limit, uint64(value)})
		}
	}
	l := s.Policy.Limits
	find(Memory, cgroup.Memory, enforce.MemoryLimit, int64(l.Memory.Value), l.Memory.At)
	if len(gaps) > 0 && s.MeasureMemory && measureMemory(s.Policy, &s.spec) {
		gaps = nil
	}
	find(Processes, cgroup.Processes, enforce.ProcessLimit, int64(l.Processes.Value), l.Processes.At)
	find(CPUs, cgroup.CPU, enforce.CPULimit, l.CPUs.Value.Quota().Microseconds(), l.CPUs.At)
	// On version 2 a process is in one group, so if any limit needed the scope, all that were found elsewhere move there.
	if slices.ContainsFunc(lim.cgroups, func(c cgroupLimit) bool { return c.Scoped }) {
		for i, found := range lim.cgroups {
			var err error
			if lim.cgroups[i].Group, err = lim.scope.Adopt(found.Group); err != nil {
				gaps.Add(diag.Errorf(diag.Range{}, "cannot enforce the %s limit together with the others: %v", found.limit, err))
			}
		}
	}
	return gaps
}

// locateCgroup turns to the user's systemd manager if the caller's own group offers no place.
func (lim *limits) locateCgroup(s *session, controller cgroup.Controller) (cgroup.Group, error) {
	group, err := cgroup.Locate(controller, s.name)
	if err == nil || !cgroup.HasManager() {
		return group, err
	}
	if lim.scope == nil && lim.scopeErr == nil {
		systemdRun, noSystemd := findTool(s.Policy, "", "systemd-run")
		cat, noCat := findTool(s.Policy, "", "cat")
		if lim.scopeErr = cmp.Or(noSystemd, noCat); lim.scopeErr == nil {
			lim.scope, lim.scopeErr = cgroup.NewScope(systemdRun, cat, s.name)
		}
	}
	if lim.scopeErr != nil {
		return group, fmt.Errorf("%w, and %w", err, lim.scopeErr)
	}
	return lim.scope.Locate(controller)
}

func (lim *limits) attach(s *session) error {
	l := s.Policy.Limits
	if !s.gaps.leavesOpen(enforce.WallTimeLimit) {
		s.spec.WallTime = l.WallTime.Value
	}
	s.spec.CPUSeconds = uint64((l.CPUTime.Value + time.Second - 1) / time.Second)
	s.spec.OpenFiles = uint64(l.OpenFiles.Value)
	s.spec.FileSize = uint64(l.FileSize.Value)
	for _, group := range lim.cgroups {
		if !group.Scoped {
			if err := s.janitor.Add(janitor.Task{Cgroup: group.Dir}); err != nil {
				return err
			}
		}
		if err := group.Create(group.value); err != nil {
			return fmt.Errorf("cannot set the %s limit: %w", group.limit, err)
		}
		procs, err := group.OpenProcs()
		if err != nil {
			return fmt.Errorf("cannot set the %s limit: %w", group.limit, err)
		}
		s.files.handOver(inner.FirstCgroupFD+int(s.spec.Cgroups), procs)
		s.spec.Cgroups++
	}
	return nil
}

func (lim *limits) detach(s *session) error {
	for _, group := range lim.cgroups {
		if group.Exceeded() {
			s.ending.exceed(group.limit)
		}
	}
	return nil
}

// measureMemory has the inner stage enforce the memory limit, and reports whether it can.
func measureMemory(r *policy.Resolved, spec *inner.Spec) bool {
	if r.Host.OS == host.Linux {
		if view := r.Look("/proc/1"); view.Access == policy.NoAccess || view.Grant.Kind != policy.FreshProc {
			return false
		}
	}
	spec.Memory = uint64(r.Limits.Memory.Value)
	for _, grant := range r.Grants {
		if grant.Kind == policy.Tmpfs || grant.Kind == policy.FreshDev {
			spec.Tmpfs = append(spec.Tmpfs, grant.Path)
		}
	}
	return true
}
