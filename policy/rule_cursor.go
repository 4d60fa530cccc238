package policy

import (
	"slices"

	"github.com/cordonc/cordonc/internal/base/paths"
)

// RuleCursor is the state of the rules at a path. It is moved down a tree one name at a time, and
// judges names that do not exist yet. No rule applies at or under the zero RuleCursor.
type RuleCursor struct {
	rules matcher
	state state
}

// HostCursor returns the cursor for a clean absolute path of the host.
func (r *Resolved) HostCursor(hostPath string) RuleCursor {
	return RuleCursor{r.rules, r.rules.at(hostPath)}
}

// Cursor returns the cursor for a clean absolute path without links in the command's view.
func (r *Resolved) Cursor(path string) RuleCursor {
	grant, spelled := r.enclosing(path)
	switch {
	case grant == nil:
	case grant.Renames():
		path = paths.Rebase(path, spelled, grant.Source)
	case grant.Kind == Tmpfs && !grant.Origin.Own():
		return RuleCursor{}
	}
	return r.HostCursor(path)
}

// Child returns the cursor for a name in the directory at s.
func (s RuleCursor) Child(name string) RuleCursor {
	return RuleCursor{s.rules, s.rules.step(s.state, name)}
}

// Protection returns the deny or deny_write that covers a file at s, or nil. A link is
// also covered by a rule that leads through it, since it would give that path a content.
func (s RuleCursor) Protection(isLink bool) (found *Rule) {
	if found = s.state.effective(EffectDeny); found != nil {
		return found
	}
	if found = s.state.effective(EffectDenyWrite); found != nil || !isLink {
		return found
	}
	eachPendingRule(s.state.active, func(rule *Rule, rest []string) {
		if found == nil && !rule.passesBy(rest) && rule.Effect != EffectExcept && s.state.exception(rule.Group) == nil {
			found = rule
		}
	})
	return found
}

// Settled reports whether no further rule can match under s.
func (s RuleCursor) Settled() bool { return len(s.state.live()) == 0 }

// Sealed reports whether s is denied, with no exception left that could match under it.
func (s RuleCursor) Sealed() bool { return s.state.sealed() }

// Frozen reports whether s is write-protected, with no exception left that could match under it.
func (s RuleCursor) Frozen() bool { return s.state.holdsBelow(EffectDenyWrite) }

// Alike reports whether the rules treat everything under s as they do under other.
func (s RuleCursor) Alike(other RuleCursor) bool {
	return slices.Equal(s.state.matched, other.state.matched) && slices.Equal(s.state.live(), other.state.live()) &&
		slices.Equal(s.state.exceptionsAhead(), other.state.exceptionsAhead())
}

// exceptionsAhead returns the nodes under which an exception could match. It matters once its deny does too.
func (s state) exceptionsAhead() []*node {
	return slices.DeleteFunc(slices.Concat(s.loops, s.active), func(n *node) bool { return n.excepts == 0 || !n.leadsOn() })
}

// RulesAt returns the rules that match a path of the host or a directory above it, whatever is granted.
func (r *Resolved) RulesAt(hostPath string) []*Rule { return r.rules.at(hostPath).matched }
