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

// mostUses has room for the longest chain of modules, twice.
const mostUses = 2 * maxUseChain

// route is the way into a file in one launch.
type route struct {
	file   *diag.File
	launch policy.Condition
}

// traced copies a source for each set of arguments. If a module is used twice, the File of a range then tells which use it is from.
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
// at a place, the innermost first, and at most [mostUses]. It needs [Options.TraceUses].
func (l *Loader) UsesLeadingTo(at diag.Range, launch policy.Condition) (places []diag.Range) {
	if known, done := l.routes[route{at.File, launch}]; done {
		return known
	}
	reached, listed := map[*diag.File]bool{}, map[diag.Range]bool{}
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
				if is = true; u.at.File != nil && !listed[u.at] {
					listed[u.at], places = true, append(places, u.at)
				}
			}
		}
		reached[file] = is
		return is
	}
	reach(at.File)
	slices.Reverse(places)
	places = slices.Clone(places[:min(len(places), mostUses)])
	l.routes[route{at.File, launch}] = places
	return places
}
