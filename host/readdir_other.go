//go:build !linux

package host

import "os"

func (disk) ReadDir(path string) ([]Entry, error) {
	listed, err := os.ReadDir(path)
	entries := make([]Entry, len(listed))
	for i, entry := range listed {
		entries[i] = Entry{Name: entry.Name(), Kind: kindOf(entry.Type())}
	}
	return entries, err
}
