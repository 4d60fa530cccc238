package kubernetes

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/container"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// storage is where a Pod gets the files of its grants.
type storage struct {
	volumes []volume
	mounts  []volumeMount
	// needs has a line for each object that a volume refers to.
	needs []string

	container *container.Container
	workload  string
	// mounted has the grant of each of mounts.
	mounted []policy.ResolvedGrant
}

func newStorage(c *container.Container, workload string, asked []compile.Volume) (storage, diag.List) {
	s := storage{container: c, workload: workload}
	chosen, problems := matchVolumes(c, asked)
	for _, grant := range c.Grants {
		access := c.Look(grant.Path).Access
		source, isChosen := chosen[grant.Path]
		switch {
		case grant.Kind == policy.FreshProc || grant.Kind == policy.FreshDev || grant.Path == "/":
		case grant.Kind == policy.Tmpfs:
			scratch := volume{EmptyDir: &emptyDir{Medium: "Memory", SizeLimit: quantity(c.Limits.TmpfsSize.Value)}}
			s.mount(grant, scratch, volumeMount{ReadOnly: access != policy.CanWrite})
		case access == policy.NoAccess:
			problems.Add(enforce.NestedProtection.At(c.Look(grant.Path).Rule.Entry.At, "%s gets no volume, but what the container itself has there stays accessible", grant.Path))
		case grant.Kind == policy.Device:
			problems.Add(diag.Warningf(grant.At, "an unprivileged Pod cannot open a device of the node's, so this one is left out").WithHint("use a device plugin"))
		case isChosen:
			problems.Add(s.add(grant, source)...)
		default:
			problems.Add(s.addDefault(grant)...)
		}
	}
	for _, grant := range s.mounted {
		if strings.Contains(grant.Path, ":") {
			problems.Add(diag.Errorf(grant.At, `a Pod cannot have a volume at %q, because of the ":"`, grant.Path))
		}
	}
	return s, append(problems, nestedProtections(c)...)
}

// nestedProtections reports the rules that reach into a grant, the policy's own scratch space included.
func nestedProtections(c *container.Container) (gaps diag.List) {
	inScratch := slices.DeleteFunc(slices.Clone(c.Rules), func(rule *policy.Rule) bool {
		return rule.Effect == policy.EffectExcept || !slices.ContainsFunc(c.Grants, func(g policy.ResolvedGrant) bool {
			return g.Kind == policy.Tmpfs && g.Origin.Own() &&
				(rule.Floats || paths.Within(rule.Anchor, g.Path) || !rule.IsLiteral() && paths.Within(g.Path, rule.Anchor))
		})
	})
	for _, rule := range lists.DistinctBy(append(c.RulesInGrants(), inScratch...), func(rule *policy.Rule) policy.Path { return rule.Entry }) {
		// A Pod does not read the policy's files, so nothing in it can change what it is allowed.
		if rule.Cause != policy.PolicyFile {
			gaps.Add(enforce.NestedProtection.At(rule.Entry.At, "a Pod cannot protect %s, which lies inside a grant", rule))
		}
	}
	return gaps
}

func placeOf(v compile.Volume) diag.Range { return diag.Flag("volume", v.Path+"=...") }

// matchVolumes returns the volumes that the user asked for, by the paths of their grants.
func matchVolumes(c *container.Container, asked []compile.Volume) (chosen map[string]compile.Volume, problems diag.List) {
	chosen = map[string]compile.Volume{}
	grants := slices.DeleteFunc(slices.Clone(c.Grants), func(g policy.ResolvedGrant) bool { return g.Source == "" || g.Kind == policy.Device })
	for _, v := range asked {
		i := slices.IndexFunc(grants, func(g policy.ResolvedGrant) bool {
			return g.Path == path.Clean(v.Path) || g.Origin.Own() && path.Clean(g.Entry.Path.Text) == path.Clean(v.Path)
		})
		switch {
		case i < 0:
			known := lists.Map(grants, func(g policy.ResolvedGrant) string { return g.Path })
			problems.Add(diag.Errorf(placeOf(v), "no grant that can have a volume is at %q", v.Path).WithHint("the policy has %q", known))
		case chosen[grants[i].Path].Kind != "":
			problems.Add(diag.Errorf(placeOf(v), "%q has two volumes", v.Path))
		default:
			chosen[grants[i].Path] = v
		}
	}
	return chosen, problems
}

// addDefault finds a place for a grant that has no --volume. What the command writes goes to a claim, which outlives
// the Pod, and which the output does not define, so that deleting the manifest does not delete the data.
func (s *storage) addDefault(grant policy.ResolvedGrant) diag.List {
	c, above := s.container, s.mountAbove(grant.Path)
	writable := c.Look(grant.Path).Access == policy.CanWrite
	inVolumeAbove := above != nil && above.Source != "" && grant.Source == paths.Rebase(grant.Path, above.Path, above.Source)
	aboveWritable := inVolumeAbove && c.Look(above.Path).Access == policy.CanWrite
	switch {
	case grant.Kind == policy.Socket:
		return diag.List{diag.Warningf(grant.At, "a Pod has no socket of the node's, so this one is left out").WithHint("add --volume %s=host", grant.Path)}
	case aboveWritable && grant.Kind == policy.ReadOnly:
		// The kubelet would make a directory of a subPath that is missing, in the user's data.
		return diag.List{enforce.NestedProtection.At(grant.At, "%s is part of the writable volume at %s", grant.Path, above.Path)}
	case inVolumeAbove && (aboveWritable || !writable):
		return nil
	case !writable && above == nil && !grant.Renames():
		return nil // It is the image's.
	case grant.Optional && (!writable || grant.Origin == policy.FromPreset):
		return nil
	case writable && c.Host.Home != "" && paths.Within(grant.Source, c.Host.Home+"/.cache"):
		return s.add(grant, compile.Volume{Kind: compile.EmptyVolume})
	}
	return s.add(grant, compile.Volume{Kind: compile.ClaimVolume, Name: s.workload + "." + pathLabel(grant.Path)})
}

func (s *storage) mountAbove(p string) *policy.ResolvedGrant {
	for i, grant := range slices.Backward(s.mounted) {
		if paths.Within(p, grant.Path) {
			return &s.mounted[i]
		}
	}
	return nil
}

func (s *storage) add(grant policy.ResolvedGrant, source compile.Volume) (problems diag.List) {
	var v volume
	m := volumeMount{SubPath: text(source.SubPath), ReadOnly: grant.Kind == policy.Socket || s.container.Look(grant.Path).Access != policy.CanWrite}
	needs := func(kind string) {
		s.needs = append(s.needs, fmt.Sprintf("the %s %s, for %q", kind, source.Name, grant.Path))
	}
	switch source.Kind {
	case compile.ClaimVolume:
		v.Claim.Name = text(source.Name)
		needs("PersistentVolumeClaim")
	case compile.ConfigMapVolume:
		v.ConfigMap.Name = text(source.Name)
		needs("ConfigMap")
	case compile.SecretVolume:
		v.Secret.Name = text(source.Name)
		needs("Secret")
	case compile.EmptyVolume:
		v.EmptyDir = &emptyDir{}
	case compile.HostVolume:
		v.HostPath.Path = text(grant.Source)
		problems.Add(diag.Warningf(grant.At, "this is a hostPath, which the baseline and restricted levels of Pod Security refuse"))
		if grant.Kind != policy.Socket {
			m.RecursiveReadOnly = lists.Either(m.ReadOnly, "Enabled", "")
			gap := enforce.HostSockets.At(grant.At, "sockets that the node has under %s are not hidden", grant.Source)
			gap.Detail = "the command can connect to them"
			problems.Add(gap)
		}
	default:
		problems.Add(diag.Errorf(placeOf(source), "%q is not a kind of volume", source.Kind))
	}
	if !m.ReadOnly && cmp.Or(v.ConfigMap.Name, v.Secret.Name) != "" {
		problems.Add(diag.Errorf(grant.At, "this grant is writable, and a %s is not", source.Kind).WithHint("use read_only, or a claim"))
	}
	s.mount(grant, v, m)
	return problems
}

// mount shows a volume at a grant's path. Grants that name the same claim share one volume.
func (s *storage) mount(grant policy.ResolvedGrant, v volume, m volumeMount) {
	i := slices.IndexFunc(s.volumes, func(other volume) bool { return v.Claim.Name != "" && other.Claim.Name == v.Claim.Name })
	if i < 0 {
		// The prefix keeps a patch from merging it with a volume of the base's.
		v.Name, v.Claim.ReadOnly = text("cordonc-"+pathLabel(grant.Path)), v.Claim.Name != ""
		i, s.volumes = len(s.volumes), append(s.volumes, v)
	}
	// The kubelet gives the files of a claim to the Pod's group, unless the claim itself is read-only.
	s.volumes[i].Claim.ReadOnly = s.volumes[i].Claim.ReadOnly && m.ReadOnly
	m.Name, m.MountPath = s.volumes[i].Name, text(grant.Path)
	s.mounts, s.mounted = append(s.mounts, m), append(s.mounted, grant)
}
