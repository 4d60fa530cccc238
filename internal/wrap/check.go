package wrap

import (
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/systable"
	"github.com/cordonc/cordonc/policy"
)

// Check reports what would keep the runner from starting, or from holding the policy, where nobody is watching.
func Check(r *policy.Resolved, shipped []byte) diag.List {
	problems := append(enforce.Unasked(r, "a wrapped command has nobody to ask"), systable.ExecLauncher.Check(r.Syscalls)...)
	if len(shipped) > maxShipped {
		problems.Add(diag.Errorf(place, "the merged policy has %d bytes, and the variable that carries it can hold %d", len(shipped), maxShipped).
			WithHint("replace long lists of paths with patterns"))
	}
	if grant := r.Above(Binary); grant != nil && (grant.Renames() || grant.Kind == policy.Tmpfs || grant.Kind == policy.ReadWrite) {
		problems.Add(diag.Errorf(grant.At, "this hides %s, which enforces the policy, or lets it be replaced", Binary).
			WithHint("grant only the directories that are needed"))
	}
	return problems
}
