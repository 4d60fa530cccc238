// Package shquote spells text for a POSIX shell.
package shquote

import "strings"

func isAlphanumeric(r rune) bool {
	return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// Word returns text as one word in which the shell expands nothing.
func Word(text string) string {
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("/.-+:,@", r) }) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// Words is [Word] for several, with spaces between.
func Words(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Word(text)
	}
	return strings.Join(quoted, " ")
}

// CaseLabel returns the patterns, in which only "*" is a wildcard, as the label of a case.
func CaseLabel(patterns []string) string {
	labels := make([]string, len(patterns))
	for i, pattern := range patterns {
		parts := strings.Split(pattern, "*")
		for j, part := range parts {
			if part == "esac" {
				parts[j] = "'esac'"
			} else if part != "" {
				parts[j] = Word(part)
			}
		}
		labels[i] = strings.Join(parts, "*")
	}
	return strings.Join(labels, " | ")
}

// IsIdentifier reports whether a shell can have a variable of that name.
func IsIdentifier(name string) bool {
	return name != "" && name[0] > '9' && !strings.ContainsFunc(name, func(r rune) bool { return !isAlphanumeric(r) })
}

// ExportedNames expands to the names of the shell's exported variables.
const ExportedNames = `$(env | LC_ALL=C sed -n 's/^\([A-Za-z_][A-Za-z0-9_]*\)=.*/\1/p')`
