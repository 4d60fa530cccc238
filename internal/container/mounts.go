package container

import (
	"maps"
	"slices"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// Mount is a step of the plan that an engine can take. Its Op is one of these:
//
//   - Bind or BindDevice, which shows the host's Source;
//   - Tmpfs, which is scratch space if Writable, and otherwise hides a directory;
//   - HideFile;
//   - Unexpanded, with which the container must not start.
type Mount struct {
	enforce.Step
	// Grant is the deepest one at or above Path, or above its target if the mount stands in for a link. It is nil for Unexpanded.
	Grant *policy.ResolvedGrant
}

// mounts leaves out /proc and /dev, which the engine makes.
func mounts(plan *enforce.Plan) (list []Mount) {
	at := map[string]enforce.Step{}
	var unexpanded []Mount
	for _, step := range plan.FlatSteps() {
		// Its Path is a pattern, which may be relative, and cannot be looked up.
		if step.Op == enforce.Unexpanded {
			unexpanded = append(unexpanded, Mount{Step: step})
			continue
		}
		switch grant := plan.Look(step.Path).Grant; {
		case step.Op == enforce.Mkdir:
			// An engine would make the directory root's.
			step.Op, step.Writable, step.Mode = enforce.Tmpfs, plan.Look(step.Path).Access == policy.CanWrite, enforce.ScratchMode
			if _, mounted := at[step.Path]; !mounted {
				at[step.Path] = step
			}
		case step.Op == enforce.BindDevice, grant == nil, grant.Kind != policy.FreshProc && grant.Kind != policy.FreshDev:
			at[step.Path] = step
		}
	}
	for _, path := range slices.SortedFunc(maps.Keys(at), paths.Compare) {
		mount := Mount{Step: at[path], Grant: plan.Look(path).Grant}
		if target := plan.Follow(path); target.Path != path {
			mount.Grant = target.Grant
		}
		list = append(list, mount)
	}
	return append(list, unexpanded...)
}
