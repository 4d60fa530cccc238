package policy

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math/bits"
	"slices"
)

// key is equal for spots below which the same names have the same outcome, as far as
// the fresh nodes that count decide it.
func (w *fileWalk) key(here walkPos, counts func(fresh *node) bool) string {
	var key []byte
	for side, s := range [...]pathState{here.from, here.to} {
		var buffer [16]uint32
		parts, kinds := buffer[:0], uint32(0)
		for _, grant := range s.grants {
			kinds |= 1 << grant.Kind
		}
		for _, rule := range s.marks {
			// Past its exception, a group matters only in that its patterns no longer deny.
			if w.patterned[side][rule.Group] || s.exception(rule.Group) == nil {
				parts = append(parts, markOf(rule)<<1)
			}
		}
		for _, n := range slices.Concat(s.loops, s.fresh) {
			if n.loops || len(n.literal)+len(n.wild) > 0 && counts(n) {
				if w.ids[n] == 0 {
					w.ids[n] = uint32(len(w.ids) + 1)
				}
				parts = append(parts, w.ids[n]<<1|1)
			}
		}
		slices.Sort(parts)
		for _, part := range append(parts, kinds, 0) {
			key = binary.LittleEndian.AppendUint32(key, part)
		}
	}
	return string(key)
}

func (r *Resolved) patternedGroups() map[int]bool {
	groups := map[int]bool{}
	for _, rule := range r.Rules {
		if rule.Effect == EffectDeny && !rule.IsLiteral() {
			groups[rule.Group] = true
		}
	}
	return groups
}

// opensOnlyByName reports whether a group has met no exception, and can meet one only under a name that a fresh node spells.
func (s state) opensOnlyByName(group int) bool {
	var open groupSet
	for _, n := range s.loops {
		open |= n.excepts
	}
	for _, n := range s.fresh {
		if len(n.wild) > 0 {
			open |= n.excepts
		}
	}
	return open&groupBit(group) == 0 && s.exception(group) == nil
}

// openings are the edges of a node that lead to exceptions.
type openings struct {
	names []string
	// globs holds the wildcards by the bit of their group.
	globs map[int][]string
}

func (w *fileWalk) openingsOf(n *node) *openings {
	if w.openings[n] == nil {
		found := &openings{globs: map[int][]string{}}
		for name, next := range n.literal {
			if next.excepts != 0 {
				found.names = append(found.names, name)
			}
		}
		for _, edges := range n.wild {
			for _, edge := range edges {
				for groups := uint64(edge.to.excepts); groups != 0; groups &= groups - 1 {
					group := bits.TrailingZeros64(groups)
					found.globs[group] = append(found.globs[group], edge.name)
				}
			}
		}
		w.openings[n] = found
	}
	return w.openings[n]
}

// samples returns names that stand for all those with which the rules under some nodes of the old policy could take part in a gain.
//
// For a file to be gained it has to match at most one rule of the old policy and one
// exception in each group of the new. Any further match can only work against it, so
// the most general names in those overlaps are the only ones to try.
func (w *fileWalk) samples(old []*node, to state) (names []string) {
	globs := []string{"*"}
	for _, n := range old {
		if n.loops {
			names = slices.AppendSeq(names, maps.Keys(n.literal))
		}
		for _, edges := range n.wild {
			for _, edge := range edges {
				globs = append(globs, edge.name)
			}
		}
	}
	var exceptions [64][]string
	for _, n := range slices.Concat(to.loops, to.fresh) {
		if n.excepts == 0 {
			continue
		}
		found := w.openingsOf(n)
		if n.loops {
			names = append(names, found.names...)
		}
		for group, globs := range found.globs {
			exceptions[group] = append(exceptions[group], globs...)
		}
	}
	const shared = len(exceptions) - 1
	for _, group := range exceptions[:shared] {
		if len(group) > 0 {
			globs = w.left.refine(globs, group)
		}
	}
	for _, glob := range exceptions[shared] {
		globs = w.left.refine(globs, []string{glob})
	}
	for _, glob := range globs {
		names = append(names, sample(glob))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// fileEntries is equal for policies that say the very same of files.
func (r *Resolved) fileEntries() map[string]bool {
	entries := map[string]bool{}
	for _, grant := range r.Grants {
		entries[fmt.Sprintf("%s %q %q", grant.Kind, grant.Path, grant.Source)] = true
	}
	for _, root := range r.FloatingRoots() {
		entries[root.hostPath()] = true
	}
	for _, rule := range r.Rules {
		if rule.Cause != PolicyFile {
			entries[fmt.Sprintf("%s %d %q", rule.Effect, rule.Group, rule)] = true
		}
	}
	return entries
}
