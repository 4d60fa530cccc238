package enforce

import (
	"io/fs"
	"path"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// planner compares, at each point, what the policy says with what the mounts so far would show.
type planner struct {
	*policy.Resolved
	byName ByName
	mounts []*mountPoint
	at     map[string]*mountPoint
	// created contains the directories that exist by the time the sandbox starts, thanks to ensure_dir().
	created map[string]bool
	diags   diag.List
}

// mountPoint is a step, and the paths under it that must keep their names.
type mountPoint struct {
	Step
	pins map[string]bool
}

// emptyRoot lies above the first mount, and ends up read-only.
var emptyRoot = mountPoint{Step: Step{Path: "/"}}

// Modes of a tmpfs. A hidden directory can be passed through only if something in it is allowed.
const (
	hiddenMode   fs.FileMode = 0
	passableMode fs.FileMode = 0o111
	frozenMode   fs.FileMode = 0o555
	// ScratchMode is what enforcers give a tmpfs unless told otherwise.
	ScratchMode fs.FileMode = 0o755
	sharedMode  fs.FileMode = 0o1777
)

// covering returns the deepest mount so far at or above path.
func (p *planner) covering(path string) *mountPoint {
	for dir := range paths.Upward(path) {
		if mount := p.at[dir]; mount != nil {
			return mount
		}
	}
	return &emptyRoot
}

// shown returns the host's name for what the mount shows at path, or "".
func (m *mountPoint) shown(path string) string {
	if m.Op != Bind && m.Op != BindDevice {
		return ""
	}
	return paths.Rebase(path, m.Path, m.Source)
}

func (p *planner) consider(at point) {
	view, needed := p.look(at)
	above := p.covering(at.path)
	switch {
	case !needed:
	case at.file == host.Link:
		p.link(at, view, above)
	case view.Access == policy.NoAccess:
		if view.Rule == nil || view.Granted == policy.NoAccess {
			return
		}
		if at.path != view.Grant.Path || p.hasMountPoint(Step{Path: at.path, Source: view.Source}, view.Grant, above) {
			p.hide(at, above, ruleReason(view.Rule))
		}
	case at.file == host.Socket && view.Grant.Kind != policy.Socket && view.Source != "":
		p.hide(at, above, "a socket that the policy does not name")
	case at.exposed && view.Access == policy.CanRead:
		if at.path == view.Grant.Path {
			p.diags.Add(diag.Warningf(view.Grant.At, "no mount can make a named pipe read-only, so it is hidden").WithHint("grant it in read_write"))
		}
		p.hide(at, above, "a named pipe, which a read-only mount would leave writable")
	default:
		p.show(view, above)
	}
}

// link recreates a link of the host where no Bind shows it already.
func (p *planner) link(at point, view policy.View, above *mountPoint) {
	hidden := view.Source != "" && view.Access == policy.NoAccess || view.Source == "" && at.target == ""
	if hidden || above.shown(at.path) != "" || above.Op == Proc {
		return
	}
	if view.Source != "" {
		at.target, _ = p.Host.Files.ReadLink(view.Source)
	}
	if at.target != "" {
		p.add(Step{Op: Symlink, Path: at.path, Source: at.target}, above)
	}
}

func (p *planner) hide(at point, above *mountPoint, why string) {
	if covered := above.shown(at.path); covered != "" {
		at.file = p.kindAtStart(covered)
	} else if above.Op != Proc && above.Op != Dev && !above.Writable {
		return
	}
	switch {
	// A sandbox's /dev/ptmx is a link, whatever the host has, and nothing can be mounted on a link.
	case above.Op == Dev && at.path == "/dev/ptmx":
		p.add(Step{Op: HideFile, Path: "/dev/pts/ptmx", Why: why}, above)
	case at.file == host.Missing || at.file == host.Link:
	// The host is not asked about a standard device, so its kind is only assumed.
	case at.file.IsDir() && (above.Op != Dev || at.file != host.Assumed || path.Base(at.path) == "pts"):
		p.add(Step{Op: Tmpfs, Path: at.path, Mode: hiddenMode, Why: why}, above)
	default:
		p.add(Step{Op: HideFile, Path: at.path, Why: why}, above)
	}
}

func (p *planner) show(view policy.View, above *mountPoint) {
	grant := view.Grant
	step := Step{Op: Bind, Path: view.Path, Source: view.Source, Writable: view.Access == policy.CanWrite, Why: grantReason(grant)}
	isRoot := view.Path == grant.Path
	switch {
	case view.Access < view.Granted:
		step.Why = ruleReason(view.Rule)
	case !isRoot && view.Exception != nil:
		step.Why = ruleReason(view.Exception)
	default:
		step.Builtin = grant.Origin == policy.FromBaseline
	}
	if above.Op == HideFile {
		if !view.Private() || isRoot {
			p.diags.Add(diag.Errorf(grant.At, "cannot mount at %s: %s is a file", step.Path, above.Path))
		}
		return
	}
	switch grant.Kind {
	case policy.FreshProc, policy.FreshDev:
		if !isRoot {
			return
		}
		step.Op, step.Why = Proc, ""
		if grant.Kind == policy.FreshDev {
			step.Op = Dev
		}
	case policy.Tmpfs:
		if !isRoot && above.Op == Tmpfs && above.Writable == step.Writable {
			return
		}
		step.Op, step.Mode = Tmpfs, scratchMode(step)
	case policy.Device:
		step.Op = BindDevice
	case policy.Socket:
		// Connecting needs no write access to the mount.
		step.Writable = false
	}
	if step.Source != "" && above.shown(step.Path) == step.Source && above.Op == step.Op && above.Writable == step.Writable {
		return
	}
	step.Optional = isRoot && grant.Optional && !grant.Ensure && step.Source != ""
	if p.hasMountPoint(step, grant, above) {
		p.add(step, above)
	}
}

func scratchMode(step Step) fs.FileMode {
	switch {
	case !step.Writable:
		return frozenMode
	case slices.Contains([]string{"/tmp", "/var/tmp", "/dev/shm"}, step.Path):
		return sharedMode
	}
	return ScratchMode
}

// hasMountPoint reports whether a step has something to mount on. If not, the enforcer would have to create a file
// outside the sandbox, and that is added to the problems.
func (p *planner) hasMountPoint(step Step, grant *policy.ResolvedGrant, above *mountPoint) bool {
	covered := above.shown(step.Path)
	// A hidden mount still has its links, as far as the policy's meaning goes.
	if outer := p.Above(step.Path); covered == "" && step.Path == grant.Path && outer != nil && outer.Renames() && p.Follow(step.Path).Path != step.Path {
		p.diags.Add(diag.Errorf(grant.At, "cannot mount at %s: the way to it in %s has a link", step.Path, outer.Source).WithHint("name the link's target"))
		return false
	}
	if covered == "" || covered == step.Source {
		return true
	}
	under, over := p.kindAtStart(covered), host.Dir
	if step.Source != "" {
		over = p.kindAtStart(step.Source)
	}
	var problem diag.Diagnostic
	switch {
	case under == host.Link || p.Follow(path.Dir(step.Path)).Path != path.Dir(step.Path):
		problem = diag.Errorf(grant.At, "cannot mount at %s: the way to %s has a link", step.Path, covered).WithHint("name the link's target")
	case under == host.Missing:
		problem = diag.Errorf(grant.At, "cannot mount at %s: %s does not exist, and nothing is created outside the sandbox", step.Path, covered).
			WithHint("create it, or grant it with ensure_dir()")
	case under != host.Assumed && over != host.Assumed && over != host.Missing && under.IsDir() != over.IsDir():
		problem = diag.Errorf(grant.At, "cannot mount a %s over %s, which is a %s", over, covered, under)
	default:
		return true
	}
	// The policy's own mount takes the place of the baseline's files, but /proc and /dev are always needed.
	if grant.Origin != policy.FromBaseline || step.Op == Proc || step.Op == Dev {
		p.diags.Add(problem)
	}
	return false
}

func (p *planner) kindAtStart(hostPath string) host.Kind {
	kind, _ := p.Host.Files.Kind(hostPath)
	if kind == host.Missing && p.created[hostPath] {
		return host.Dir
	}
	return kind
}

func (p *planner) add(step Step, above *mountPoint) {
	if above.Op == Tmpfs && above.Mode == hiddenMode {
		above.Mode = passableMode
	}
	if above.Op == Bind && above.Writable {
		step.Covers = above.shown(step.Path)
	}
	// In a tmpfs, only a protection needs its parents pinned. Renaming the parent of a grant there gives no new access.
	if protects := step.Op == HideFile || step.Op == Tmpfs && !step.Writable; (above.Op == Bind || protects) && !p.judgedByName(step) {
		above.pin(path.Dir(step.Path))
	}
	mount := &mountPoint{Step: step}
	p.mounts = append(p.mounts, mount)
	if step.Op != Symlink {
		p.at[step.Path] = mount
	}
}

// lateSteps returns the steps that follow all mounts.
func (p *planner) lateSteps() (steps []Step) {
	for _, entry := range p.Entries {
		// An emitted file may be used when the path has appeared, if nothing under it could need hiding.
		if entry.Absent() && entry.Origin != policy.FromBaseline && entry.Source != "" && p.isIndependent(entry) {
			op := Bind
			if entry.Kind == policy.Device {
				op = BindDevice
			}
			steps = append(steps, Step{
				Op: op, Path: entry.Path, Source: entry.Source, Optional: true, Why: grantReason(&entry),
				Writable: entry.Kind == policy.ReadWrite || entry.Kind == policy.Device,
			})
		}
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return paths.Compare(a.Path, b.Path) })
	steps = append(steps, p.workingDirSteps()...)

	if !p.Host.Files.Complete() {
		steps = append(steps, p.unexpandedSteps()...)
	}
	return steps
}

// unexpandedSteps lists the patterns of a host that cannot be searched.
func (p *planner) unexpandedSteps() (steps []Step) {
	for _, rule := range p.Rules {
		if !rule.IsLiteral() {
			steps = append(steps, Step{Op: Unexpanded, Source: rule.Effect.String(), Path: rule.String(), Why: ruleReason(rule)})
		}
	}
	return steps
}

// isIndependent reports whether an absent grant touches no other grant or rule.
func (p *planner) isIndependent(entry policy.ResolvedGrant) bool {
	above := p.covering(entry.Path)
	next, _ := slices.BinarySearchFunc(p.mounts, entry.Path, func(m *mountPoint, path string) int { return paths.Compare(m.Path, path) })
	return !entry.Renames() && !p.Protected(entry.Source) && len(p.Names(entry.Source)) == 0 && above.shown(entry.Path) == "" &&
		(next == len(p.mounts) || !paths.Within(p.mounts[next].Path, entry.Path))
}

func (p *planner) workingDirSteps() []Step {
	view, written := p.Look(p.WorkingDir), p.Policy.WorkingDir
	if written.Text == "" || view.Access == policy.NoAccess || view.Path == view.Grant.Path {
		return nil
	}
	if view.Private() {
		return []Step{{Op: Mkdir, Path: view.Path, Why: "working_dir, " + written.At.Brief()}}
	}
	if view.Source != "" && !p.kindAtStart(view.Source).IsDir() && p.kindAtStart(view.Grant.Source) != host.Missing {
		p.diags.Add(diag.Errorf(written.At, "there is no directory %s", view.Source).WithHint("create it, or grant it with ensure_dir()"))
	}
	return nil
}

func grantReason(grant *policy.ResolvedGrant) string {
	switch {
	case grant.Origin == policy.FromBaseline:
		return "baseline"
	case grant.Entry.IsMount():
		return "mount, " + grant.At.Brief()
	}
	return grant.Kind.String() + ", " + grant.At.Brief()
}

func ruleReason(rule *policy.Rule) string {
	if rule.Cause == policy.PolicyFile {
		return "a policy file"
	}
	return rule.Effect.String() + ", " + rule.Entry.At.Brief()
}
