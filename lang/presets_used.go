package lang

import (
	"slices"
	"strings"
)

// PresetsUsed returns the names of the presets that have been loaded, sorted.
func (l *Loader) PresetsUsed() (names []string) {
	for label, src := range l.sources {
		if src != nil && src.preset {
			names = append(names, strings.TrimPrefix(label, "preset:"))
		}
	}
	slices.Sort(names)
	return names
}
