package conformance

import (
	"slices"

	"github.com/cordonc/cordonc/compile/bwrap"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// scriptKind says what a bwrap script knew of the host when it was built.
type scriptKind int

const (
	// freshScript was built on the tree as it is.
	freshScript scriptKind = iota
	// agedScript was built when the tree had only what the grants need.
	agedScript
	// portableScript was built without a look at the host.
	portableScript
	scriptKinds
)

// script builds the policy of a plan as the rig's kind of script.
func (r rig) script(planned *enforce.Plan, command []string) []byte {
	if h := r.host; r.scriptKind != freshScript {
		if r.scriptKind == agedScript {
			h.Files = earlierFiles{h.Files, planned.Resolved}
		}
		if r.scriptKind == portableScript {
			h.Files, h.Local = host.Portable(h.Arch).Files, false
		}
		resolved, problems := policy.Resolve(planned.Policy, h, policy.ResolveOptions{Baseline: r.baseline})
		r.check(problems.Err())
		// A mount point may be missing as yet.
		planned, _ = enforce.NewPlan(resolved)
	}
	// The judge makes allowance for this gap wherever the plan reports it.
	accepting := *planned.Resolved
	accepting.AcceptGaps = []diag.Name{{Text: string(enforce.DeniedPathCreation.Name)}}
	invocation, problems := bwrap.Compile(&enforce.Plan{Resolved: &accepting, Steps: planned.Steps})
	script, more := invocation.Script(command)
	r.check(append(problems, more...).Err())
	return script
}

// grantsCrossLinks reports whether a link leads to one of the policy's own grants. A portable
// script refuses some of those, since it cannot lint where they lead.
func grantsCrossLinks(r *policy.Resolved) bool {
	return slices.ContainsFunc(r.Policy.Grants, func(grant policy.Grant) bool {
		_, _, toPath := policy.RealPath(r.Host, grant.Path.Text)
		_, _, toSource := policy.RealPath(r.Host, grant.From.Text)
		return len(toPath)+len(toSource) > 0
	})
}

// earlierFiles lacks the files that rules match now, unless a grant needs them.
type earlierFiles struct {
	host.FS
	now *policy.Resolved
}

func (f earlierFiles) madeLater(path string, kind host.Kind) bool {
	return kind == host.File && len(f.now.RulesAt(path)) > 0 &&
		!slices.ContainsFunc(f.now.Entries, func(grant policy.ResolvedGrant) bool { return grant.Path == path || grant.Source == path })
}

func (f earlierFiles) Kind(path string) (host.Kind, error) {
	kind, err := f.FS.Kind(path)
	if f.madeLater(path, kind) {
		return host.Missing, nil
	}
	return kind, err
}

func (f earlierFiles) ReadDir(dir string) ([]host.Entry, error) {
	entries, err := f.FS.ReadDir(dir)
	return slices.DeleteFunc(entries, func(e host.Entry) bool { return f.madeLater(paths.Child(dir, e.Name), e.Kind) }), err
}
