package lang

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// use is one way into a file: a use block, a --use flag, or, with no place, the command line.
type use struct {
	at diag.Range
	// within holds the conditions of the blocks around it, in its own file.
	within []policy.Condition
}

// traced returns a copy of a source for one set of arguments, so that a range tells which of them it is from.
func (ld *load) traced(key instance) *source {
	if !ld.TraceUses {
		return key.src
	}
	if ld.copies[key] == nil {
		copied := *key.src
		copied.File = key.src.Copy()
		ld.copies[key] = &copied
	}
	return ld.copies[key]
}

// UsesLeadingTo returns the use blocks and flags through which a launch comes to have the entry
// at a place, the innermost first. It needs [Options.TraceUses].
func (l *Loader) UsesLeadingTo(at diag.Range, launch policy.Condition) (places []diag.Range) {
	reached := map[*diag.File]bool{}
	var reach func(file *diag.File) bool
	reach = func(file *diag.File) bool {
		if is, known := reached[file]; known {
			return is
		}
		// Nothing uses a flag.
		is := l.uses[file] == nil
		for _, u := range slices.Backward(l.uses[file]) {
			applies := !slices.ContainsFunc(u.within, func(c policy.Condition) bool { return !c.Covers(launch) })
			if applies && reach(u.at.File) {
				if is = true; u.at.File != nil && !slices.Contains(places, u.at) {
					places = append(places, u.at)
				}
			}
		}
		reached[file] = is
		return is
	}
	reach(at.File)
	slices.Reverse(places)
	return places
}
