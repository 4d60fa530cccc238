// Package spelling finds the word that a user most likely meant.
package spelling

import (
	"strings"
	"unicode/utf8"

	"github.com/agext/levenshtein"
)

// Closest returns the candidate that name most likely misspells, or "" if none is near.
func Closest(name string, candidates []string) string {
	squash := strings.NewReplacer("_", "", "-", "")
	wanted := squash.Replace(strings.ToLower(name))
	best, bestDistance := "", max(len(wanted)/3, 2)+1
	for _, candidate := range candidates {
		known := squash.Replace(strings.ToLower(candidate))
		// The distance is at least the difference in length, and is slow to find for long text.
		distance := utf8.RuneCountInString(wanted) - len(known)
		if distance < bestDistance {
			distance = levenshtein.Distance(wanted, known, nil)
		}
		// A known name with a word added or left off: read_only_paths, network.
		if min(len(wanted), len(known)) >= 5 && (strings.Contains(wanted, known) || strings.Contains(known, wanted)) {
			distance = min(distance, 2)
		}
		if distance < min(bestDistance, len(wanted)) {
			best, bestDistance = candidate, distance
		}
	}
	return best
}
