// Package memo computes a value once for each key, and keeps it for the life of the map.
package memo

import "sync"

// Map is safe for concurrent use. Its zero value is empty.
type Map[K comparable, V any] struct {
	entries sync.Map
}

type entry[V any] struct {
	once  sync.Once
	value V
	err   error
}

// Get returns what the first compute that was called for the key returned, error included.
func (m *Map[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	stored, known := m.entries.Load(key)
	if !known {
		stored, _ = m.entries.LoadOrStore(key, new(entry[V]))
	}
	e := stored.(*entry[V])
	e.once.Do(func() { e.value, e.err = compute() })
	return e.value, e.err
}

// Prefetch calls [Map.Get] on another goroutine, unless the key has been asked for.
func (m *Map[K, V]) Prefetch(key K, compute func() (V, error)) {
	if _, known := m.entries.Load(key); !known {
		go m.Get(key, compute) //nolint:errcheck // The next Get returns the error.
	}
}
