package policy

import (
	"slices"
	"strings"
)

// Asks reports whether only an ask block shows the path. Views of [Resolved.Supervised] can.
func (v View) Asks() bool { return v.Grant != nil && v.Grant.Asks }

// AskVerdict is the verdict on a view that [View.Asks], with the path block that gave it, if any.
// It does not touch the host.
func (r *Resolved) AskVerdict(v View, access Access, isDir bool) (Verdict, *AskRule) {
	if v.Rule != nil && (v.Rule.Effect == EffectDeny || access == CanWrite) {
		return Deny, nil
	}
	verdict, by := Ask, (*AskRule)(nil)
	for i := range slices.Backward(r.AskRules) {
		if rule := &r.AskRules[i]; rule.covers(v.Path, access, isDir) {
			verdict, by = rule.For(access), rule
			break
		}
	}
	if verdict == Ask && isDir && access == CanRead && r.Policy.Ask.ListDirs.On {
		return Allow, nil
	}
	return verdict, by
}

// covers extends a deny to all that lies under a match.
func (rule *AskRule) covers(path string, access Access, isDir bool) bool {
	if rule.OnlyDirs && !isDir || !strings.HasPrefix(path, rule.Prefix) {
		return false
	}
	return rule.Whole.MatchString(path) || rule.below != nil && rule.For(access) == Deny && rule.below.MatchString(path)
}

// decideFile answers [Read] and [Write].
func (r *Resolved) decideFile(path string, needed Access) Decision {
	view := r.Supervised().Follow(path)
	if !view.Asks() {
		return view.decision(needed)
	}
	kind, _ := r.Host.Files.Kind(view.Source)
	switch verdict, rule := r.AskVerdict(view, needed, kind.IsDir()); {
	case rule != nil:
		return citing(verdict, "the ask block has a path that matches "+view.Path, rule.At)
	case verdict == Deny:
		return citing(Deny, view.Rule.describe(), view.Rule.Entry.At)
	case verdict == Allow:
		return citing(Allow, "the ask block lets directories be listed", r.Policy.Ask.ListDirs.At)
	}
	return citing(Ask, "no grant covers it, and it lies within "+view.Grant.Path, view.Grant.At)
}
