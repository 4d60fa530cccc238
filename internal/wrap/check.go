package wrap

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/policy"
)

// Check reports what would keep cordonc run from starting, or from enforcing the policy, where nobody is watching.
func Check(r *policy.Resolved, shipped []byte) diag.List {
	problems := append(enforce.Unasked(r, "a wrapped command has nobody to ask"), systable.ExecLauncher.Check(r.Syscalls)...)
	if len(shipped) > maxShipped {
		problems.Add(diag.Errorf(place, "the merged policy has %d bytes, and the variable that carries it can have at most %d", len(shipped), maxShipped).
			WithHint("replace long lists of paths with patterns"))
	}
	// A read-only mount of the binary itself is allowed, as a way to add it to an image.
	if grant := r.Look(Binary).Grant; grant != nil && (grant.Kind != policy.ReadOnly || grant.Renames() && grant.Path != Binary) {
		problems.Add(diag.Errorf(grant.At, "this hides %s, which enforces the policy, or lets it be replaced", Binary).
			WithHint("grant only the directories that are needed"))
	}
	return slices.Concat(problems, leavesNoRoom(r.Limits.Memory, roomyMemory), leavesNoRoom(r.Limits.Processes, roomyProcesses))
}

// On two processors cordonc run and its helpers start with 31 MiB of their own and 22 threads. These are about twice that.
const (
	roomyMemory    policy.Bytes = 64 << 20
	roomyProcesses policy.Count = 48
)

// leavesNoRoom warns of a limit that cordonc run could use up. Raising it quietly would give the command more than the policy does.
func leavesNoRoom[T ~int64](limit policy.Limit[T], roomy T) diag.List {
	if limit.Value == 0 || limit.Value >= roomy {
		return nil
	}
	return diag.List{diag.Warningf(limit.At, "with --wrap this limit counts cordonc too, which may not start within it").WithHint("allow at least %v", roomy)}
}
