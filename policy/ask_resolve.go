package policy

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// AskRule is a path block tied to a host.
type AskRule struct {
	AskPath
	// Prefix is the text that every match starts with.
	Prefix string
	// Whole matches the path itself, and below what lies under a match.
	Whole, below *regexp.Regexp
}

// resolveAsk comes after the grants, and before the rules.
func (r *resolver) resolveAsk() {
	for _, within := range r.Policy.Ask.Within {
		found, ok := r.locateEntry(within)
		untrustedLink := slices.IndexFunc(found.crossings, func(c crossing) bool { return r.inWritableGrant(c.Path) })
		switch covering, _ := r.enclosing(found.path); {
		case !ok || within.Optional && found.kind == host.Missing:
		case untrustedLink >= 0:
			r.diags.Add(diag.Errorf(within.At, "%q leads through %s, a link inside a writable grant", within.Text, found.crossings[untrustedLink].Path).
				WithHint("if the link is yours, name %q", found.path))
		case covering == nil || covering.isBaselineScratch():
			r.AskRoots = append(r.AskRoots, ResolvedGrant{
				Kind: ReadOnly, Asks: true, Path: found.path, Source: found.path, File: found.kind, At: within.At,
				Links: found.links, Entry: Grant{Kind: ReadOnly, Path: within},
			})
		}
	}
	for _, block := range r.Policy.Ask.Paths {
		match := block.Match
		if match == "~" || strings.HasPrefix(match, "~") && strings.ContainsAny(match[1:2], "/(") {
			home, ok := r.locateEntry(Path{Text: "~", At: block.At})
			if !ok {
				continue
			}
			match = regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSuffix(home.path, "/"), "\uFFFD")) + match[1:]
		}
		// Validate has parsed the pattern. A dot takes a newline too, or one in a name would get past a deny.
		rule := AskRule{AskPath: block, Whole: regexp.MustCompile(`^(?s:` + match + `)$`)}
		rule.Prefix, _ = regexp.MustCompile(match).LiteralPrefix()
		if !block.OnlyDirs && min(block.Read, block.Write) == Deny {
			rule.below = regexp.MustCompile(`^(?s:` + withoutEndAnchor(match) + `)/`)
		}
		r.AskRules = append(r.AskRules, rule)
	}
	if len(r.AskRoots) > 0 {
		resolved := r.Resolved
		r.supervised = sync.OnceValue(func() *Resolved { return resolved.withAskRoots(ReadOnly) })
	}
}

// withoutEndAnchor drops a final "$", unless it is escaped.
func withoutEndAnchor(match string) string {
	if rest, found := strings.CutSuffix(match, "$"); found && (len(rest)-len(strings.TrimRight(rest, `\`)))%2 == 0 {
		return rest
	}
	return match
}

func (g *ResolvedGrant) isBaselineScratch() bool { return g.Kind == Tmpfs && g.Origin == FromBaseline }

// underAskRoot reports whether a path of the host lies within an ask block's reach, be it granted or not.
func (r *Resolved) underAskRoot(hostPath string) bool {
	return slices.ContainsFunc(r.AskRoots, func(root ResolvedGrant) bool { return paths.Within(r.Fold(hostPath), r.Fold(root.Path)) })
}

// Supervised returns the policy as a supervised run mounts it: [Resolved.AskRoots] are among its
// grants, read-only. Its [Resolved.Look] thus says what the mounts show, and not what may be read.
func (r *Resolved) Supervised() *Resolved {
	if r.supervised == nil {
		return r
	}
	return r.supervised()
}

func (r *Resolved) withAskRoots(kind GrantKind) *Resolved {
	if len(r.AskRoots) == 0 {
		return r
	}
	shown := *r
	shown.supervised, shown.linkAt = nil, map[string]string{}
	if shown.Search == SearchAll {
		shown.Search = SearchPatterns // the new trees have not been searched for sockets
	}
	grants := slices.DeleteFunc(slices.Clone(r.Grants), func(g ResolvedGrant) bool {
		return g.isBaselineScratch() && r.underAskRoot(g.Path) && !paths.Within(g.Path, devDir)
	})
	links := r.Links()
	for _, root := range r.AskRoots {
		root.Kind = kind
		grants, links = append(grants, root), append(links, root.Links...)
	}
	for _, link := range links {
		shown.linkAt[link.Path] = link.Target
	}
	again := newResolver(&shown)
	again.index(grants)
	again.resolveWorkingDir()
	return &shown
}
