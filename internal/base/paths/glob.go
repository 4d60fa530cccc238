package paths

import "strings"

// MatchName reports whether a name fits the pattern, in which "*" stands for any text.
func MatchName(pattern, name string) bool {
	prefix, rest, wild := strings.Cut(pattern, "*")
	name, found := strings.CutPrefix(name, prefix)
	for found && wild {
		var part string
		if part, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(name, part)
		}
		_, name, found = strings.Cut(name, part)
	}
	return found && name == ""
}
