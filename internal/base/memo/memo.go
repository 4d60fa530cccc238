// Package memo computes a value once for each key, and keeps it for the life of the map.
package memo

import "sync"

// Map is safe for concurrent use. Its zero value is empty.
type Map[K comparable, V any] struct {
	entries sync.Map
}

// Get returns what the first compute that was given for the key returned, error included.
func (m *Map[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	entry, known := m.entries.Load(key)
	if !known {
		entry, _ = m.entries.LoadOrStore(key, sync.OnceValues(compute))
	}
	return entry.(func() (V, error))()
}
