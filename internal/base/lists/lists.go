// Package lists has what packages slices and cmp lack.
package lists

import "slices"

// DistinctBy keeps the first item with each key. It reuses the list's storage.
func DistinctBy[T any, K comparable](list []T, key func(T) K) []T {
	if len(list) < 2 {
		return list
	}
	seen := make(map[K]bool, len(list))
	return slices.Clip(slices.DeleteFunc(list, func(item T) bool {
		k := key(item)
		repeated := seen[k]
		seen[k] = true
		return repeated
	}))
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
