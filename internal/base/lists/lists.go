// Package lists has what packages slices and cmp lack.
package lists

import "slices"

// Distinct keeps the first of each item. It reuses the list's storage.
func Distinct[T comparable](list []T) []T { return DistinctBy(list, func(item T) T { return item }) }

// DistinctBy keeps the first item with each key. It reuses the list's storage.
func DistinctBy[T any, K comparable](list []T, key func(T) K) []T {
	if len(list) < 2 {
		return list
	}
	seen := make(map[K]struct{}, len(list))
	for i := range list {
		kept := len(seen)
		if seen[key(list[i])] = struct{}{}; len(seen) > kept && kept < i {
			list[kept] = list[i]
		}
	}
	clear(list[len(seen):])
	return slices.Clip(list[:len(seen)])
}

// Map converts each item. It never returns nil, so that a list is a list in JSON too.
func Map[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

// Either returns yes if the condition is true, and otherwise no.
func Either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
