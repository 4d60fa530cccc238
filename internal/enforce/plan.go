package enforce

import (
	"io/fs"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// Op is what a step of a plan does.
type Op uint8

// The operations.
const (
	// Bind shows Source at Path. Devices under it do not work.
	Bind Op = iota + 1
	// BindDevice shows the device or devices at Source.
	BindDevice
	// Tmpfs mounts empty scratch space. Unless Writable, it is sealed once every later step is done.
	Tmpfs
	// HideFile covers a file with one that cannot be opened.
	HideFile
	// Proc and Dev mount a fresh /proc and /dev, sealed like a Tmpfs.
	Proc
	Dev
	// Symlink makes a link to Source.
	Symlink
	// Mkdir makes a directory in scratch space.
	Mkdir
	// Pin makes Path a mount point, which the kernel refuses to rename or remove.
	// A later Bind covers it, so what is mounted there is never seen.
	Pin
	// Unexpanded stands for a pattern whose matches are not known. No sandbox may start with it.
	Unexpanded
)

// Step is one change to the sandbox's view of the files.
type Step struct {
	Op           Op
	Path, Source string
	Writable     bool
	// Optional is true if the step is skipped when Source does not exist.
	Optional bool
	// Mode is a Tmpfs's permissions.
	Mode fs.FileMode
	// Covers is the host's file that the step is mounted over, if it lies in a writable Bind.
	// Were it missing, the enforcer would create it on the host.
	Covers string
	// Builtin is true if the step binds the baseline's or cordonc run's own file, and no entry of the policy calls for it.
	Builtin bool
	// Why says for people which entry calls for the step.
	Why string
}

// Sealed reports whether the step's mount is made read-only once all steps are done.
func (s Step) Sealed() bool { return s.Op == Proc || s.Op == Dev || s.Op == Tmpfs && !s.Writable }

// Plan is the mounts that give a Linux sandbox the view that its policy describes.
// It has a step only where that view differs from what the steps above would show.
type Plan struct {
	*policy.Resolved
	// Steps are in the order in which they must be taken, parents first.
	Steps []Step
	// ByName is what the steps leave to a supervisor.
	ByName ByName
}

// NewPlan plans a sandbox. Sockets that the policy does not name and pipes that it
// makes read-only are hidden, as far as they exist.
func NewPlan(r *policy.Resolved) (*Plan, diag.List) { return ByName{}.Plan(r) }

// Plan is [NewPlan] for a sandbox that has a supervisor.
func (b ByName) Plan(r *policy.Resolved) (*Plan, diag.List) {
	sockets, pipes := r.HostEndpoints()
	plan, problems := b.plan(r, sockets, pipes)
	return plan, append(problems, socketGaps(r)...)
}

// LandlockedPlan plans a sandbox in which Landlock keeps the command from the host's
// sockets, and from writing outside the writable mounts.
func (b ByName) LandlockedPlan(r *policy.Resolved) (*Plan, diag.List) {
	// Landlock opens a named socket under every name that it has.
	var named []string
	for _, grant := range r.Grants {
		if grant.File == host.Socket && grant.Source != "" {
			named = append(named, grant.Source)
		}
	}
	if b.Writes {
		return b.plan(r, named, nil)
	}
	return b.plan(r, named, pipesBeyondLandlock(r))
}

func (b ByName) plan(r *policy.Resolved, sockets, pipes []string) (*Plan, diag.List) {
	switch {
	case r.Host.OS != host.Linux:
		return &Plan{Resolved: r}, diag.List{diag.Errorf(diag.Range{}, "this target needs a policy resolved for Linux, not %s", r.Host.OS)}
	case r.Search == policy.SearchNothing, r.Search == policy.SearchShallow && !b.Writes && len(r.RulesInGrants()) > 0:
		return &Plan{Resolved: r}, diag.List{diag.Errorf(diag.Range{}, "the policy was resolved without a search for denied files")}
	}
	p := planner{Resolved: r, byName: b, at: map[string]*mountPoint{}, created: map[string]bool{}}
	for _, dir := range DirsToCreate(r) {
		for created := range paths.Upward(dir) {
			p.created[created] = true
		}
	}
	for _, point := range points(r, sockets, pipes) {
		p.consider(point)
	}
	p.pinSources()
	steps := append(p.steps(), p.lateSteps()...)

	if !b.Writes {
		p.diags.Add(creatableNames(r)...)
	}
	return &Plan{Resolved: r, Steps: steps, ByName: b}, p.diags
}

// creatableNames reports the entries that cover a name which only a supervisor can keep the command from making.
func creatableNames(r *policy.Resolved) (gaps diag.List) {
	for _, rule := range r.Creatable() {
		gaps.Add(DeniedPathCreation.At(rule.Entry.At, "%s", creatable(rule)))
	}
	return gaps
}

func creatable(rule *policy.Rule) string {
	switch {
	case rule.Cause == policy.PolicyFile:
		return "the command could replace the link on the way to the policy file " + rule.Anchor
	case !rule.IsLiteral():
		return "the command could create a new match of \"" + rule.Entry.Text + "\""
	case rule.File == host.Link:
		return "the command could replace the link on the way to " + rule.Anchor
	}
	return "the command could create " + rule.Anchor + ", which does not exist"
}

func socketGaps(r *policy.Resolved) (gaps diag.List) {
	for _, place := range []string{"/run", "/tmp", r.Host.Home} {
		if place == "" {
			continue
		}
		for _, name := range r.Names(place) {
			if view := r.Look(name); view.Access > policy.NoAccess && view.Grant.Origin != policy.FromBaseline {
				gaps.Add(HostSockets.At(view.Grant.At, "the command could connect to sockets made later under %s", place))
			}
		}
	}
	return gaps
}

// HasSnapshotOfMatches reports whether some deny is enforced only as far as its matches existed when the plan was made.
func (p *Plan) HasSnapshotOfMatches() bool {
	for _, rule := range p.Rules {
		if rule.Effect != policy.EffectExcept && !rule.Reserved && (!rule.IsLiteral() || rule.File == host.Missing) {
			return true
		}
	}
	return false
}

// IsDir reports whether a path of the host is a directory, or missing and so may become one.
func (p *Plan) IsDir(hostPath string) bool {
	kind, _ := p.Host.Files.Kind(hostPath)
	return kind.IsDir() || kind == host.Missing
}
