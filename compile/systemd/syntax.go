package systemd

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cordonc/cordonc/internal/base/lists"
)

const (
	// maxLine is the length of a line at which systemd gives up on a file.
	maxLine = 1 << 20
	// commandPrefixes have a meaning before a program's name. "+" would lift the whole sandbox.
	commandPrefixes = "-@:+!|"
)

// section is the lines under one heading.
type section []string

func (s *section) add(lines ...string)   { *s = append(*s, lines...) }
func (s *section) set(key, value string) { s.add(key + "=" + value) }

// reset empties what the unit has put in some lists.
func (s *section) reset(keys ...string) {
	for _, key := range keys {
		s.set(key, "")
	}
}

// list sets a list over as many lines as it takes to stay legible.
func (s *section) list(key, prefix string, words []string) {
	const width = 100
	for len(words) > 0 {
		line := key + "=" + prefix + words[0]
		for words = words[1:]; len(words) > 0 && len(line)+len(words[0]) < width; words = words[1:] {
			line += " " + words[0]
		}
		s.add(line)
	}
}

func (s *section) paragraph(comment string) {
	s.add("")
	s.comment(comment)
}

// comment leaves out what could end the line, or join the next one to it.
func (s *section) comment(text string) {
	s.add("# " + strings.Map(func(r rune) rune { return lists.Either(r == '\\' || !fitsLine(string(r)), '?', r) }, text))
}

func (s section) String() string { return strings.Join(s, "\n") + "\n" }

// settings returns the lines that are neither comments nor empty.
func (s section) settings() string {
	var out strings.Builder
	for _, line := range s {
		if line != "" && line[0] != '#' {
			out.WriteString(line + "\n")
		}
	}
	return out.String()
}

func yesNo(on bool) string { return lists.Either(on, "yes", "no") }

// isUnicode is systemd's idea of UTF-8, which has no noncharacters.
func isUnicode(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Noncharacter_Code_Point, r) })
}

// fitsLine reports whether text can be written without C's escapes, which the settings for paths do not have.
func fitsLine(text string) bool {
	return isUnicode(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

func isAlphanumeric(r rune) bool {
	return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// isPlain reports whether text needs no quotes, given the punctuation that a setting takes as it is.
func isPlain(text, punctuation string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune(punctuation, r) })
}

var inQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%")

// pathWord returns a path as one word of a list, or one side of a bind.
func pathWord(name string) string {
	if isPlain(name, "/.-+@") {
		return name
	}
	return `"` + inQuotes.Replace(name) + `"`
}

// wholeLine returns a path for a setting that has no quotes. systemd drops a final "/.", which
// keeps a space from being trimmed and a backslash from joining two lines.
func wholeLine(name string) string {
	if strings.HasSuffix(name, " ") || strings.HasSuffix(name, `\`) {
		name += "/."
	}
	return strings.ReplaceAll(name, "%", "%%")
}

// escapedWord returns any bytes as one word of ExecStart= or Environment=.
func escapedWord(text string) string {
	if isPlain(text, "/.-+@:,=") {
		return text
	}
	var out strings.Builder
	for text != "" {
		_, size := utf8.DecodeRuneInString(text)
		switch character := text[:size]; {
		case character == "\n":
			out.WriteString(`\n`)
		case fitsLine(character):
			out.WriteString(inQuotes.Replace(character))
		default:
			for _, b := range []byte(character) {
				fmt.Fprintf(&out, `\x%02x`, b)
			}
		}
		text = text[size:]
	}
	return `"` + out.String() + `"`
}
