package bwrap

import (
	"fmt"
	"strings"

	"github.com/cordonc/cordonc/internal/base/escape"
)

// shell builds the text of a POSIX sh script.
type shell struct{ strings.Builder }

func (s *shell) line(format string, args ...any) { fmt.Fprintf(s, format+"\n", args...) }

// section starts a paragraph with a comment.
func (s *shell) section(comment string) { s.line("\n# %s", escape.Printable(comment)) }

func isAlphanumeric(r rune) bool {
	return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// quote returns text as one word in which the shell expands nothing.
func quote(text string) string {
	if text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("/.-+:,@", r) }) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func words(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return strings.Join(quoted, " ")
}

// casePattern returns the patterns, in which only "*" is a wildcard, as the label of a case.
func casePattern(patterns []string) string {
	labels := make([]string, len(patterns))
	for i, pattern := range patterns {
		parts := strings.Split(pattern, "*")
		for j, part := range parts {
			if part == "esac" {
				parts[j] = "'esac'"
			} else if part != "" {
				parts[j] = quote(part)
			}
		}
		labels[i] = strings.Join(parts, "*")
	}
	return strings.Join(labels, " | ")
}

// isIdentifier reports whether a shell can have a variable of that name.
func isIdentifier(name string) bool {
	return name != "" && name[0] > '9' && !strings.ContainsFunc(name, func(r rune) bool { return !isAlphanumeric(r) })
}

// octal returns bytes as a format for printf.
func octal(data []byte) string {
	var out strings.Builder
	for _, b := range data {
		fmt.Fprintf(&out, `\%o`, b)
	}
	return out.String()
}
