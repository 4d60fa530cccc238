//go:build linux || darwin

package run

import (
	"cmp"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/sandbox/cgroup"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/internal/sandbox/janitor"
)

// cgroupLimit is a limit that a control group holds.
type cgroupLimit struct {
	cgroup.Group
	limit Limit
	value uint64
}

// findCgroups finds a place for each control group that the policy needs. One that has none is a gap.
func (s *session) findCgroups() (gaps diag.List) {
	find := func(limit Limit, controller cgroup.Controller, gap enforce.Gap, value int64, at diag.Range) {
		if value == 0 || s.leavesOpen(gap) {
			return
		}
		if s.Policy.Host.OS != host.Linux {
			gaps.Add(gap.At(at, "macOS has no way to hold the %s limit", limit).WithHint(`move it into a platform "linux" block`))
		} else if group, err := s.locateCgroup(controller); err != nil {
			gaps.Add(gap.At(at, "%v", err).WithHint("run as root, or in a login session of systemd with cgroups v2"))
		} else {
			s.cgroups = append(s.cgroups, cgroupLimit{group, limit, uint64(value)})
		}
	}
	l := s.Policy.Limits
	find(Memory, cgroup.Memory, enforce.MemoryLimit, int64(l.Memory.Value), l.Memory.At)
	if len(gaps) > 0 && s.MeasureMemory && s.measureMemory() {
		gaps = nil
	}
	find(Processes, cgroup.Processes, enforce.ProcessLimit, int64(l.Processes.Value), l.Processes.At)
	return gaps
}

// locateCgroup turns to the user's systemd manager if the caller's own group offers no place.
func (s *session) locateCgroup(controller cgroup.Controller) (cgroup.Group, error) {
	group, err := cgroup.Locate(controller, s.name)
	if err == nil || !cgroup.HasManager() {
		return group, err
	}
	if s.scope == nil && s.scopeErr == nil {
		systemdRun, noSystemd := s.findTool("", "systemd-run")
		cat, noCat := s.findTool("", "cat")
		if s.scopeErr = cmp.Or(noSystemd, noCat); s.scopeErr == nil {
			s.scope, s.scopeErr = cgroup.NewScope(systemdRun, cat, s.name)
		}
	}
	if s.scopeErr != nil {
		return group, fmt.Errorf("%w, and %w", err, s.scopeErr)
	}
	return s.scope.Locate(controller)
}

// limits holds the command to the policy's limits, except output_size, which is the meter's.
type limits struct{}

func (limits) attach(s *session) error {
	l := s.Policy.Limits
	if !s.leavesOpen(enforce.WallTimeLimit) {
		s.spec.WallTime = l.WallTime.Value
	}
	s.spec.CPUSeconds = uint64((l.CPUTime.Value + time.Second - 1) / time.Second)
	s.spec.OpenFiles = uint64(l.OpenFiles.Value)
	s.spec.FileSize = uint64(l.FileSize.Value)
	for _, group := range s.cgroups {
		if !group.Scoped {
			if err := s.janitor.Add(janitor.Order{Cgroup: group.Dir}); err != nil {
				return err
			}
		}
		if err := group.Create(group.value); err != nil {
			return fmt.Errorf("cannot set the %s limit: %w", group.limit, err)
		}
		entrance, err := group.Entrance()
		if err != nil {
			return fmt.Errorf("cannot set the %s limit: %w", group.limit, err)
		}
		s.handOver(inner.FirstCgroupFD+int(s.spec.Cgroups), entrance)
		s.spec.Cgroups++
	}
	return nil
}

func (limits) detach(s *session) error {
	for _, group := range s.cgroups {
		if group.Exceeded() {
			s.ending.exceed(group.limit)
		}
	}
	return nil
}

// blame names the limit as the cause of the exit.
func (s *session) blame(exit *ExitError, limit Limit) *ExitError {
	exit.Limit, exit.Cause = limit, new(s.describe(limit))
	if limit == WallTime {
		exit.Status = StatusWallTime
	}
	return exit
}

func (s *session) describe(limit Limit) diag.Diagnostic {
	l := s.Policy.Limits
	switch limit {
	case WallTime:
		return diag.Errorf(l.WallTime.At, "the command was ended by its wall_time limit of %v", l.WallTime.Value)
	case CPUTime:
		return diag.Errorf(l.CPUTime.At, "a process was ended by the cpu_time limit of %v", l.CPUTime.Value)
	case Memory:
		return diag.Errorf(l.Memory.At, "a process was ended by the memory limit of %s", humanize.IBytes(uint64(l.Memory.Value)))
	case Processes:
		return diag.Errorf(l.Processes.At, "a new process or thread was refused by the processes limit of %d", l.Processes.Value)
	case FileSize:
		return diag.Errorf(l.FileSize.At, "a process was ended by the file_size limit of %s", humanize.IBytes(uint64(l.FileSize.Value)))
	}
	return diag.Errorf(l.OutputSize.At, "the command was ended by its output_size limit of %s", humanize.IBytes(uint64(l.OutputSize.Value)))
}

// meter counts the command's output, over all its streams. A limit of zero is none.
type meter struct {
	limit    int64
	onExcess func()
	used     atomic.Int64
}

func (m *meter) exceeded() bool { return m.used.Load() > m.limit }

// wrap returns a writer that drops all that is over the limit.
func (m *meter) wrap(w io.Writer) io.Writer {
	if m.limit == 0 {
		return w
	}
	return metered{m, w}
}

type metered struct {
	*meter
	to io.Writer
}

func (m metered) Write(p []byte) (int, error) {
	size := int64(len(p))
	excess := m.used.Add(size) - m.limit
	if excess <= 0 {
		return m.to.Write(p)
	}
	m.onExcess()
	if excess >= size {
		return len(p), nil
	}
	_, err := m.to.Write(p[:size-excess])
	return len(p), err
}
