package diag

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

// Suggesting returns d with a hint that names the candidate closest to name.
// With none close, it lists the candidates if they are few.
func (d Diagnostic) Suggesting(name string, candidates []string) Diagnostic {
	if closest := Closest(name, candidates); closest != "" {
		return d.WithHint("did you mean %q?", closest)
	}
	if len(candidates) > 0 && len(candidates) <= 40 {
		return d.WithHint("the choices are %s", strings.Join(candidates, ", "))
	}
	return d
}
