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
func (w *fileWalk) key(here spot, counts func(fresh *node) bool) string {
	var key []byte
	for _, s := range [...]standing{here.from, here.to} {
		var buffer [16]uint32
		parts, kinds := buffer[:0], uint32(0)
		for _, grant := range s.grants {
			kinds |= 1 << grant.Kind
		}
		for _, rule := range s.marks {
			parts = append(parts, markOf(rule)<<1)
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

// samples returns names that stand for all those which no fork or fresh node spells.
//
// For a file to be gained it has to match at most one rule of the old policy and one
// exception in each group of the new. Any further match can only work against it, so
// the most general names in those overlaps are the only ones to try.
func (w *fileWalk) samples(here spot) (names []string) {
	globs := []string{"*"}
	var exceptions [64][]string
	for side, s := range [...]standing{here.from, here.to} {
		for _, n := range s.loops {
			names = slices.AppendSeq(names, maps.Keys(n.literal))
		}
		for _, n := range slices.Concat(s.loops, s.fresh) {
			for _, edges := range n.wild {
				for _, edge := range edges {
					if side == 0 {
						globs = append(globs, edge.name)
						continue
					}
					for groups := uint64(edge.to.excepts); groups != 0; groups &= groups - 1 {
						group := bits.TrailingZeros64(groups)
						exceptions[group] = append(exceptions[group], edge.name)
					}
				}
			}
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
