package lockfile

import (
	"maps"
	"slices"

	"github.com/cordonc/cordonc/internal/git/remote"
)

// Prune drops and returns the pins that nothing has obtained. It keeps all that a file of a spared kind could ask for.
func (l *Lock) Prune(spared ...Kind) (dropped []remote.File) {
	for _, r := range l.Repositories {
		for _, name := range slices.Sorted(maps.Keys(r.Files)) {
			if !l.used[r.file(name)] && !slices.ContainsFunc(spared, func(k Kind) bool { return k.CanPin(name) }) {
				dropped = append(dropped, r.file(name))
				delete(r.Files, name)
			}
		}
		r.RuleDirs = slices.DeleteFunc(r.RuleDirs, func(dir string) bool { return !l.used[r.file(dir)] && !slices.Contains(spared, Policy) })
	}
	l.Repositories = slices.DeleteFunc(l.Repositories, func(r *repository) bool { return len(r.Files) == 0 })
	l.pruned = l.pruned || len(dropped) > 0
	return dropped
}
