package policy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cordonc/cordonc/host"
)

// laterWins holds settings of which the last one written counts. Combining
// reorders branches by rank, and this keeps that from changing the winner.
type laterWins[T any] map[settingKey]setting[T]

type settingKey struct {
	when Condition
	name string
}

type setting[T any] struct {
	settingKey
	order int
	value T
}

func (l laterWins[T]) set(when Condition, name string, order int, value T) {
	key := settingKey{when, name}
	l[key] = setting[T]{key, order, value}
}

// settle returns, sorted by name, settings that give the written outcome when applied in order of rank.
func (l laterWins[T]) settle() []setting[T] {
	laterThan := func(s setting[T], when Condition) (setting[T], bool) {
		other, exists := l[settingKey{when, s.name}]
		return other, exists && other.order > s.order
	}
	kept := laterWins[T]{}
	for key, s := range l {
		overridden := slices.ContainsFunc([]Condition{{}, {Platform: s.when.Platform}, {Program: s.when.Program}},
			func(wider Condition) bool { _, later := laterThan(s, wider); return later })
		if !overridden {
			kept[key] = s
		}
	}
	// A program's setting outranks a platform's, so a later one for the platform is repeated for the pair.
	for _, s := range slices.Collect(maps.Values(kept)) {
		if s.when.Program == "" || s.when.Platform != "" {
			continue
		}
		for _, platform := range []host.OS{host.Darwin, host.Linux} {
			pair := Condition{Platform: platform, Program: s.when.Program}
			_, settled := kept[settingKey{pair, s.name}]
			if winner, later := laterThan(s, Condition{Platform: platform}); later && !settled {
				kept.set(pair, s.name, winner.order, winner.value)
			}
		}
	}
	return slices.SortedFunc(maps.Values(kept), func(a, b setting[T]) int { return cmp.Compare(a.name, b.name) })
}
