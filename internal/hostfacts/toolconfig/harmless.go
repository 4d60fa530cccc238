package toolconfig

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/hostfacts/credential"
)

// How far Harmless searches below the directories that it is given. Every run pays for it, and what it misses only stays hidden.
const (
	maxSearchedDirs    = 48
	maxSearchedEntries = 1000
	maxSearchedBytes   = 1 << 20
	maxSearchedFiles   = 500
)

// Harmless returns the regular files under dirs that match a pattern and hold no credential. It searches
// the nearest first, follows no link, and does not enter directories with the skipped names.
//
// A pattern is matched against a file's name. One with a directory is a plain path, and also
// counts if it is missing from one of dirs, so that its tool can make it there.
func Harmless(h host.Host, dirs, patterns, skipped []string) (files []string) {
	// The presets show these, so they must be judged too.
	for _, name := range []string{".bunfig.toml", ".gemrc", ".yarnrc"} {
		file := h.Home + "/" + name
		if kind, _ := h.Files.Kind(file); kind == host.File && matchesAny(patterns, h.Home, name) {
			if text, err := h.Files.ReadFile(file, maxFileBytes); err == nil && !credential.InFile(string(text)) {
				files = append(files, file)
			}
		}
	}
	var queue []string
	queued := map[string]bool{}
	enqueue := func(dir string) {
		if !queued[dir] && len(queue) < maxSearchedDirs {
			queued[dir], queue = true, append(queue, dir)
		}
	}
	for _, dir := range dirs {
		enqueue(dir)
		for _, pattern := range patterns {
			if kind, err := h.Files.Kind(dir + "/" + pattern); strings.Contains(pattern, "/") && err == nil && kind == host.Missing {
				files = append(files, dir+"/"+pattern)
			}
		}
	}
	for i, given, listed, read := 0, len(queue), 0, 0; i < given || i < len(queue) && listed < maxSearchedEntries; i++ {
		entries, _ := h.Files.ReadDir(queue[i]) // What cannot be listed stays hidden.
		listed += len(entries)
		for _, entry := range nameable(entries, func(entry host.Entry) bool {
			return entry.Kind == host.Dir && !slices.Contains(skipped, entry.Name) || entry.Kind == host.File && matchesAny(patterns, queue[i], entry.Name)
		}) {
			name := queue[i] + "/" + entry.Name
			if entry.Kind == host.Dir {
				enqueue(name)
			} else if read < maxSearchedBytes && len(files) < maxSearchedFiles {
				text, err := h.Files.ReadFile(name, maxFileBytes)
				if read += len(text); err != nil {
					read += maxFileBytes
				} else if !credential.InFile(string(text)) {
					files = append(files, name)
				}
			}
		}
	}
	return files
}

func matchesAny(patterns []string, dir, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if parent, last := path.Split(pattern); parent != "" {
			return name == last && strings.HasSuffix(dir+"/", "/"+parent)
		}
		// Most names fail this, which is far quicker than matching.
		plain, _, _ := strings.Cut(strings.TrimLeft(pattern, "*"), "*")
		if !strings.Contains(name, plain) {
			return false
		}
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

// nameable returns, in order, the wanted entries that a policy can name without naming
// another. It cannot tell apart names that differ only in how their accents are composed.
func nameable(entries []host.Entry, wanted func(host.Entry) bool) (kept []host.Entry) {
	kept = slices.DeleteFunc(slices.Clone(entries), func(entry host.Entry) bool {
		return !wanted(entry) || !utf8.ValidString(entry.Name) || strings.ContainsFunc(entry.Name, unicode.IsControl)
	})
	// Of two names that compose alike, at least one is not composed already.
	if slices.ContainsFunc(kept, func(entry host.Entry) bool { return norm.NFC.String(entry.Name) != entry.Name }) {
		spellings := map[string]int{}
		for _, entry := range kept {
			spellings[norm.NFC.String(entry.Name)]++
		}
		kept = slices.DeleteFunc(kept, func(entry host.Entry) bool { return spellings[norm.NFC.String(entry.Name)] > 1 })
	}
	slices.SortFunc(kept, func(a, b host.Entry) int { return strings.Compare(a.Name, b.Name) })
	return kept
}
