package policy

import (
	"cmp"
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
	kept := make([]setting[T], 0, len(l))
	isKept := func(s setting[T]) bool {
		return s.when == Condition{} || !slices.ContainsFunc([]Condition{{}, {Platform: s.when.Platform}, {Program: s.when.Program}},
			func(wider Condition) bool { _, later := laterThan(s, wider); return later })
	}
	for _, s := range l {
		if !isKept(s) {
			continue
		}
		if kept = append(kept, s); s.when.Program == "" || s.when.Platform != "" {
			continue
		}
		// A program's setting outranks a platform's, so a later one for the platform is repeated for the pair.
		for _, platform := range []host.OS{host.Darwin, host.Linux} {
			pair := settingKey{Condition{Platform: platform, Program: s.when.Program}, s.name}
			own, exists := l[pair]
			if winner, later := laterThan(s, Condition{Platform: platform}); later && (!exists || !isKept(own)) {
				kept = append(kept, setting[T]{pair, winner.order, winner.value})
			}
		}
	}
	slices.SortFunc(kept, func(a, b setting[T]) int { return cmp.Compare(a.name, b.name) })
	return kept
}
