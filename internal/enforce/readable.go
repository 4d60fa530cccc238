package enforce

import (
	"path"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

// ReadableTree is a directory under which path blocks allow every read, whatever comes to lie there.
type ReadableTree struct {
	Path string
	// Listable is true if the directory itself may be listed too.
	Listable bool
}

// ReadableTrees returns those trees of [policy.Resolved.Supervised] that it can prove readable.
// It does not touch the host, where a tree may be missing or lie behind a link.
func ReadableTrees(r *policy.Resolved) (trees []ReadableTree) {
	for i, rule := range r.AskRules {
		if rule.Read != policy.Allow || rule.OnlyDirs {
			continue
		}
		dir := wholeTree(rule.Whole.String())
		if !path.IsAbs(dir) || dir == "/" || path.Clean(dir) != dir {
			continue
		}
		overrides := func(later policy.AskRule) bool {
			return later.Read != policy.Allow && (strings.HasPrefix(dir+"/", later.Prefix) || strings.HasPrefix(later.Prefix, dir+"/"))
		}
		inside := func(grant policy.ResolvedGrant) bool { return grant.Path != dir && paths.Within(grant.Path, dir) }
		view := r.Look(dir)
		if !view.Asks() || view.Rule != nil || !r.Cursor(dir).Settled() ||
			slices.ContainsFunc(r.AskRules[i+1:], overrides) || slices.ContainsFunc(r.Grants, inside) {
			continue
		}
		listing, _ := r.AskVerdict(view, policy.CanRead, true)
		trees = append(trees, ReadableTree{Path: dir, Listable: listing == policy.Allow})
	}
	return trees
}

// wholeTree returns DIR if an anchored pattern is DIR/.*, DIR.* or DIR(/.*)?, and otherwise "".
func wholeTree(pattern string) string {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return ""
	}
	parts := sequence(parsed)
	for len(parts) > 0 && parts[0].Op == syntax.OpBeginText {
		parts = parts[1:]
	}
	for len(parts) > 0 && parts[len(parts)-1].Op == syntax.OpEndText {
		parts = parts[:len(parts)-1]
	}
	text, rest := leadingText(parts)
	if isAnything(rest) {
		return strings.TrimSuffix(text, "/")
	}
	if len(rest) == 1 && rest[0].Op == syntax.OpQuest {
		if slash, rest := leadingText(sequence(rest[0].Sub[0])); slash == "/" && isAnything(rest) {
			return text
		}
	}
	return ""
}

// sequence returns what a pattern matches one after another, without the groups around it.
func sequence(re *syntax.Regexp) (parts []*syntax.Regexp) {
	if re.Op != syntax.OpConcat && re.Op != syntax.OpCapture {
		return []*syntax.Regexp{re}
	}
	for _, sub := range re.Sub {
		parts = append(parts, sequence(sub)...)
	}
	return parts
}

func leadingText(parts []*syntax.Regexp) (text string, rest []*syntax.Regexp) {
	for ; len(parts) > 0 && parts[0].Op == syntax.OpLiteral && parts[0].Flags&syntax.FoldCase == 0; parts = parts[1:] {
		text += string(parts[0].Rune)
	}
	return text, parts
}

// isAnything reports whether the parts are a ".*" that takes newlines too.
func isAnything(parts []*syntax.Regexp) bool {
	return len(parts) == 1 && parts[0].Op == syntax.OpStar && parts[0].Sub[0].Op == syntax.OpAnyChar
}
