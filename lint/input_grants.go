package lint

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// grantRef is what is said of a grant wherever one is mentioned.
type grantRef struct {
	Kind      string `json:"kind"`
	Path      string `json:"path"`
	From      string `json:"from,omitzero"`
	Written   string `json:"written"`
	Literal   bool   `json:"literal,omitzero"`
	Origin    string `json:"origin"`
	Body      int    `json:"body"`
	HoldsHome bool   `json:"holds_home,omitzero"`
	At        *place `json:"at"`
}

type grant struct {
	grantRef
	Access     string           `json:"access"`
	Optional   bool             `json:"optional,omitzero"`
	EnsureDir  bool             `json:"ensure_dir,omitzero"`
	OnHost     onHost           `json:"on_host"`
	Rivals     []duplicateGrant `json:"rivals,omitzero"`
	Above      *enclosing       `json:"above,omitzero"`
	DeniedBy   *patternRef      `json:"denied_by,omitzero"`
	ReadOnlyBy *patternRef      `json:"write_denied_by,omitzero"`
}

// onHost is what the machine that runs lint has at a path.
type onHost struct {
	Exists bool `json:"exists,omitzero"`
	IsFile bool `json:"is_file,omitzero"`
	Linked bool `json:"linked,omitzero"`
}

// duplicateGrant is another grant of the same path.
type duplicateGrant struct {
	grantRef
	Earlier bool `json:"earlier"`
}

type enclosing struct {
	grantRef
	// AsWritten is true if the spellings alone show that one path contains the other.
	AsWritten bool `json:"as_written"`
}

type workingDir struct {
	Path     string      `json:"path"`
	Written  string      `json:"written"`
	Access   string      `json:"access"`
	Grant    *grantRef   `json:"grant,omitzero"`
	DeniedBy *patternRef `json:"denied_by,omitzero"`
	OnHost   onHost      `json:"on_host"`
	At       *place      `json:"at"`
}

// isLiteral reports whether the source spells out the text, as opposed to computing it.
func isLiteral(text string, at diag.Range) bool {
	if at.File == nil || at.End.Byte > len(at.File.Text) || at.Start.Byte > at.End.Byte {
		return false
	}
	source := string(at.File.Text[at.Start.Byte:at.End.Byte])
	source = strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(source, "optional("), "ensure_dir("), ")")
	return source == strconv.Quote(text)
}

func (g *inputBuilder) ref(m *policy.ResolvedGrant) grantRef {
	if body := m.Entry.Body; body != "" && g.bodies[body] == 0 {
		g.bodies[body] = len(g.bodies) + 1
	}
	ref := grantRef{
		Kind: m.Kind.String(), Path: m.Path, Written: m.Entry.Path.Text, Literal: isLiteral(m.Entry.Path.Text, m.At),
		Origin: m.Origin.String(), Body: g.bodies[m.Entry.Body], At: g.places.of(m.At),
		HoldsHome: m.Source != "" && g.home != "" && paths.Within(g.home, g.Fold(m.Source)),
	}
	if m.Entry.IsMount() {
		ref.From, ref.Written = m.Source, m.Entry.From.Text
	}
	return ref
}

// rivalKey sorts the grants of one path into a few classes, so that none has more than a few rivals.
type rivalKey struct {
	path  string
	kind  policy.GrantKind
	mount bool
	// body is empty in the class that all bodies share.
	body policy.BodyID
}

func (g *inputBuilder) addGrants(facts *input) {
	first, count := map[rivalKey]int{}, map[string]int{}
	for i, m := range slices.Backward(g.Entries) {
		if m.Origin != policy.FromBaseline {
			path := g.Fold(m.Path)
			count[path]++
			first[rivalKey{path, m.Kind, m.Entry.IsMount(), ""}] = i
			first[rivalKey{path, m.Kind, m.Entry.IsMount(), m.Entry.Body}] = i
		}
	}
	facts.ReadOnly, facts.ReadWrite, facts.Tmpfs = []grant{}, []grant{}, []grant{}
	facts.Sockets, facts.Devices, facts.Mount = []grant{}, []grant{}, []grant{}
	lists := [...]*[]grant{
		policy.ReadOnly: &facts.ReadOnly, policy.ReadWrite: &facts.ReadWrite, policy.Tmpfs: &facts.Tmpfs,
		policy.Socket: &facts.Sockets, policy.Device: &facts.Devices,
	}
	for i := range g.Entries {
		m := &g.Entries[i]
		if m.Origin == policy.FromBaseline {
			continue
		}
		entry := g.grant(m)
		if count[g.Fold(m.Path)] > 1 {
			entry.Rivals = g.rivals(i, first)
		}
		list := lists[m.Entry.Kind]
		if m.Entry.IsMount() {
			list = &facts.Mount
		}
		*list = append(*list, entry)
	}
}

func (g *inputBuilder) rivals(index int, first map[rivalKey]int) (rivals []duplicateGrant) {
	m := &g.Entries[index]
	var others []int
	for kind := policy.ReadOnly; kind <= policy.Device; kind++ {
		for _, mount := range []bool{false, true} {
			// One in the same body stands for its class, if there is one.
			for _, body := range []policy.BodyID{m.Entry.Body, ""} {
				if other, found := first[rivalKey{g.Fold(m.Path), kind, mount, body}]; found && other != index {
					others = append(others, other)
					break
				}
			}
		}
	}
	for _, other := range others {
		rivals = append(rivals, duplicateGrant{g.ref(&g.Entries[other]), other < index})
	}
	return rivals
}

func (g *inputBuilder) grant(m *policy.ResolvedGrant) grant {
	view := g.Look(m.Path)
	entry := grant{
		grantRef: g.ref(m), Access: view.Access.String(), Optional: m.Optional, EnsureDir: m.Ensure,
		OnHost: describeFile(m.File),
	}
	entry.OnHost.Linked = len(m.Links) > 0
	if rule := view.Rule; rule != nil && rule.Effect == policy.EffectDeny {
		entry.DeniedBy = g.patternRef(rule)
	} else if rule != nil && rule.Cause != policy.PolicyFile {
		entry.ReadOnlyBy = g.patternRef(rule)
	}
	if above := g.Above(m.Path); above != nil && above.Origin != policy.FromBaseline {
		inner, outer := m.Entry.Path, above.Entry.Path
		entry.Above = &enclosing{g.ref(above), inner.IsRelative() == outer.IsRelative() &&
			!strings.Contains(inner.Text, "..") && paths.Within(inner.String(), outer.String())}
	}
	return entry
}

func (g *inputBuilder) workingDir() *workingDir {
	written := g.Policy.WorkingDir
	if written.Text == "" {
		return nil
	}
	view := g.Look(g.WorkingDir)
	dir := &workingDir{Path: g.WorkingDir, Written: written.Text, Access: view.Access.String(), At: g.places.of(written.At)}
	if view.Rule != nil && view.Rule.Effect == policy.EffectDeny {
		dir.DeniedBy = g.patternRef(view.Rule)
	}
	// A grant of the baseline may lie between the directory and one of the policy's that shows the same files.
	own := view.Grant
	for own != nil && own.Origin == policy.FromBaseline && own.Kind.ShowsHost() {
		own = g.Above(own.Path)
	}
	if own != nil && own.Origin != policy.FromBaseline {
		dir.Grant = new(g.ref(own))
	}
	if !view.Private() {
		kind, _ := g.Host.Files.Kind(cmp.Or(view.Source, view.Path))
		dir.OnHost = describeFile(kind)
	}
	return dir
}
