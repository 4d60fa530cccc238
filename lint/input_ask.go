package lint

import (
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

type askFacts struct {
	Within []askRoot `json:"within"`
	Dirs   string    `json:"dirs"`
	Popup  toggle    `json:"popup"`
	Hosts  bool      `json:"hosts"`
	Path   []askPath `json:"path"`
	At     *place    `json:"at"`
}

type askRoot struct {
	Path string `json:"path"`
	At   *place `json:"at"`
}

type askPath struct {
	Match    string `json:"match"`
	OnlyDirs bool   `json:"only_dirs,omitzero"`
	Read     string `json:"read"`
	Write    string `json:"write"`
	// Inside is the grant that contains every match, and Outside is true if none can lie within the ask block's reach.
	Inside  *grantRef     `json:"inside,omitzero"`
	Outside bool          `json:"outside,omitzero"`
	Opens   []unaskedPath `json:"opens"`
	At      *place        `json:"at"`
}

// unaskedPath is a rule's path that needs no question.
type unaskedPath struct {
	Rule     string `json:"rule"`
	Path     string `json:"path"`
	Writable bool   `json:"writable,omitzero"`
}

func (g *inputBuilder) ask(watched *watchList) *askFacts {
	written := g.Policy.Ask
	if !written.Block.On {
		return nil
	}
	facts := &askFacts{
		Within: lists.Map(g.AskRoots, func(root policy.ResolvedGrant) askRoot { return askRoot{root.Path, g.places.of(root.At)} }),
		Dirs:   lists.Either(written.ListDirs.On, "read", "ask"), Popup: g.toggle(written.Popup.On, written.Popup),
		Hosts: g.Policy.AsksForHosts(), Path: []askPath{}, At: g.places.of(written.Block.At),
	}
	supervised, opens := g.Supervised(), g.opens(watched)
	for i, rule := range g.AskRules {
		block := askPath{
			Match: rule.Match, OnlyDirs: rule.OnlyDirs, Read: rule.Read.String(), Write: rule.Write.String(),
			Opens: append([]unaskedPath{}, opens[&g.AskRules[i]]...), At: g.places.of(rule.At),
			Outside: !slices.ContainsFunc(g.AskRoots, func(root policy.ResolvedGrant) bool {
				return strings.HasPrefix(rule.Prefix, root.Path) || strings.HasPrefix(root.Path, rule.Prefix)
			}),
		}
		if dir := path.Dir(rule.Prefix + "x"); path.IsAbs(dir) {
			deeper := func(root policy.ResolvedGrant) bool { return paths.Within(root.Path, dir) }
			if view := supervised.Look(dir); view.Grant != nil && !view.Asks() && !slices.ContainsFunc(g.AskRoots, deeper) {
				block.Inside = new(g.ref(view.Grant))
			}
		}
		facts.Path = append(facts.Path, block)
	}
	return facts
}

// opens returns, for each path block, the rules' paths that it allows, as files or for what is in them.
func (g *inputBuilder) opens(watched *watchList) map[*policy.AskRule][]unaskedPath {
	found, supervised := map[*policy.AskRule][]unaskedPath{}, g.Supervised()
	for _, w := range watched.fixed {
		for _, file := range []string{w.spelled, path.Join(w.spelled, "file")} {
			view := supervised.Look(file)
			for _, access := range []policy.Access{policy.CanRead, policy.CanWrite} {
				if !view.Asks() {
					break
				}
				item := unaskedPath{w.rule, w.written, access == policy.CanWrite}
				if verdict, by := g.AskVerdict(view, access, false); verdict == policy.Allow && !slices.Contains(found[by], item) {
					found[by] = append(found[by], item)
				}
			}
		}
	}
	return found
}
