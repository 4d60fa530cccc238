package gitrev

import (
	"maps"
	"os"
	"slices"
)

// ChangedLinks returns each path that is or was a link, and differs from the revision, with the target
// that it had. That is empty if it was no link. Links that git ignores are not among workTree, and are left out.
func (r *Revision) ChangedLinks(workTree []string) (map[string]string, error) {
	changed := map[string]string{}
	links := slices.DeleteFunc(slices.Collect(maps.Keys(r.entries)), func(path string) bool { return r.entries[path].mode != linkMode })
	for _, path := range slices.Concat(workTree, links) {
		then, err := r.readLink(path)
		if err != nil {
			return nil, err
		}
		if now, _ := os.Readlink(path); now != then {
			changed[path] = then
		}
	}
	return changed, nil
}
