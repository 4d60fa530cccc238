package run

import (
	"os"
	"slices"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/policy"
)

// mountCheck tells the stage which of the host's files each of the policy's mounts has to show.
type mountCheck struct{ plan *enforce.Plan }

// newMountCheck first takes absent grants out of the plan, since the launcher would mount whatever took their names.
func newMountCheck(plan *enforce.Plan) mountCheck {
	plan.Steps = slices.DeleteFunc(plan.Steps, func(step enforce.Step) bool {
		if !step.Optional {
			return false
		}
		_, err := os.Lstat(step.Source)
		return paths.IsMissing(err) || os.IsPermission(err)
	})
	return mountCheck{plan}
}

func (m mountCheck) attach(s *session) error {
	covered, binds := map[string]bool{}, map[string]uint64{}
	for _, step := range m.plan.Steps {
		if step.Op == enforce.Bind || step.Op == enforce.BindDevice {
			binds[step.Path]++
		}
	}
	for _, step := range slices.Backward(m.plan.Steps) {
		seen := !slices.ContainsFunc(slices.Collect(paths.Upward(step.Path)), func(dir string) bool { return covered[dir] })
		covered[step.Path] = covered[step.Path] || step.Op != enforce.Mkdir
		if !seen || step.Op != enforce.Bind && step.Op != enforce.BindDevice || step.Builtin {
			continue
		}
		file, err := inner.Identify(step.Source)
		if err != nil {
			return setupError("resolve the policy again", "%s has changed since the policy was resolved: %v", step.Source, err)
		}
		s.spec.Mounts = append(s.spec.Mounts, inner.Mount{
			Path: step.Path, File: file, ReadOnly: step.Op == enforce.Bind && !step.Writable, Covers: binds[step.Path] - 1,
		})
	}
	return nil
}

func (mountCheck) detach(*session) error { return nil }

// writableMounts returns the mounts under which the command may open files for writing.
func writableMounts(plan *enforce.Plan) (names []string) {
	for _, step := range plan.Steps {
		if step.Writable || step.Op == enforce.BindDevice || step.Op == enforce.Dev || step.Op == enforce.Proc {
			names = append(names, step.Path)
		}
	}
	// An OCI runtime has mounts in place of a link.
	mounts := names
	for _, step := range plan.Steps {
		if step.Op != enforce.Symlink {
			continue
		}
		target := plan.Follow(step.Path)
		if target.Access == policy.CanWrite {
			names = append(names, step.Path)
		}
		for _, mount := range mounts {
			if paths.Within(mount, target.Path) {
				names = append(names, paths.Rebase(mount, target.Path, step.Path))
			}
		}
	}
	return names
}
