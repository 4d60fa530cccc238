package lint

import (
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/hostfacts/gitinfo"
	"github.com/cordonc/cordonc/policy"
)

// repository is a git work tree that a grant shows from its top.
type repository struct {
	Grant grantRef `json:"grant"`
	// Credential is the kind of a secret that the command can read in the repository's configuration.
	Credential string `json:"credential,omitzero"`
	// Hidden has what that configuration names and the command cannot read, if it can commit.
	Hidden []string `json:"hidden,omitzero"`
	// Denied has the tracked files that are hidden, if the command can read the history.
	Denied []deniedFile `json:"denied,omitzero"`
}

type deniedFile struct {
	Path string      `json:"path"`
	By   *patternRef `json:"by"`
}

// maxDeniedFiles bounds the files that are listed for one deny.
const maxDeniedFiles = 4

// maxIndexAtStart is the largest index that a run looks through, about a thousand files. Others are left to lint and build.
const maxIndexAtStart = 96 << 10

func (g *inputBuilder) repositories() []repository {
	all := []repository{}
	for i := range g.Grants {
		m := &g.Grants[i]
		if m.Source == "" || m.File != host.Dir || m.Origin == policy.FromBaseline || m.Origin == policy.FromPreset && m.Optional {
			continue
		}
		if kind, _ := g.Host.Files.Kind(path.Join(m.Source, ".git")); kind == host.Missing {
			continue
		}
		if found, ok := gitinfo.Find(g.Host, m.Source); ok {
			facts := repository{Grant: g.ref(m)}
			exposure := found.Exposure(g.readable)
			facts.Credential = exposure.Credential
			if g.writable(found.GitDir + "/index") {
				for _, name := range exposure.Hidden {
					facts.Hidden = append(facts.Hidden, strings.TrimPrefix(name, found.WorkTree+"/"))
				}
			}
			if g.mayHideIn(m) && g.readable(found.CommonDir+"/objects") {
				facts.Denied = g.deniedFiles(found, m)
			}
			all = append(all, facts)
		}
	}
	return all
}

func (g *inputBuilder) readable(hostPath string) bool {
	return slices.ContainsFunc(g.Names(hostPath), func(name string) bool { return g.Look(name).Access > policy.NoAccess })
}

func (g *inputBuilder) writable(hostPath string) bool {
	return slices.ContainsFunc(g.Names(hostPath), func(name string) bool { return g.Look(name).Access == policy.CanWrite })
}

// mayHideIn spares most runs the reading of the index.
func (g *inputBuilder) mayHideIn(m *policy.ResolvedGrant) bool {
	if g.Search == policy.SearchNothing || g.Search == policy.SearchShallow {
		return slices.ContainsFunc(g.Rules, func(rule *policy.Rule) bool { return rule.Effect == policy.EffectDeny })
	}
	return slices.ContainsFunc(g.Matches, func(match policy.Match) bool {
		return paths.Within(match.Path, m.Source) && g.Look(paths.Rebase(match.Path, m.Source, m.Path)).Access == policy.NoAccess
	})
}

func (g *inputBuilder) deniedFiles(found gitinfo.Repository, m *policy.ResolvedGrant) (denied []deniedFile) {
	listed := map[*policy.Rule]int{}
	limit := lists.Either[int64](g.Search == policy.SearchShallow, maxIndexAtStart, gitinfo.MaxIndex)
	for name := range found.Tracked(limit) {
		view := g.Look(path.Join(m.Path, string(name)))
		if view.Access == policy.NoAccess && view.Rule != nil && listed[view.Rule] < maxDeniedFiles {
			listed[view.Rule]++
			denied = append(denied, deniedFile{string(name), g.patternRef(view.Rule)})
		}
	}
	return denied
}
