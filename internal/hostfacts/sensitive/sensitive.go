// Package sensitive has the tables of what is dangerous to hand to a command: stores of
// credentials, files from which the host runs code, ports that control it, and servers
// that anyone can use. Lint rules and presets both read them.
package sensitive

import (
	"maps"
	"slices"
)

// Table names a list of paths. One that ends in "/" is a directory, all of whose content counts.
type Table string

var tables = map[Table]func() []string{
	"key-stores":     func() []string { return storesWith(func(t trait) bool { return t&certain != 0 }) },
	"other-stores":   func() []string { return storesWith(func(t trait) bool { return t&(certain|unwatched) == 0 }) },
	"denied-stores":  func() []string { return storesWith(func(t trait) bool { return t&denied != 0 }) },
	"copied-stores":  func() []string { return storesWith(func(t trait) bool { return t&copied != 0 }) },
	"project-config": projectConfig,
	"ci-config":      ciConfig,
	"user-config":    userConfig,
}

// Paths returns the paths of a table, or nil if there is none of that name.
func (t Table) Paths() []string {
	if list := tables[t]; list != nil {
		return list()
	}
	return nil
}

// Tables returns the names of the tables, sorted.
func Tables() (names []string) {
	for _, table := range slices.Sorted(maps.Keys(tables)) {
		names = append(names, string(table))
	}
	return names
}
