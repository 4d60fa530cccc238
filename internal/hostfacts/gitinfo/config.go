package gitinfo

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/host"
)

// maxSection is how much of a section's name is kept.
const maxSection = 512

// setting is one line of a configuration file. Its key is as "git config --list" prints it.
type setting struct {
	key, value string
	// bare is true if there is no "=", which means true.
	bare bool
	// written is the value as the file spells it. Versions of git differ on the white space in one.
	written string
}

type config []setting

func (c config) last(key string) string {
	for _, s := range slices.Backward(c) {
		if s.key == key {
			return s.value
		}
	}
	return ""
}

// readConfig returns the settings of one file, without those that it includes.
func readConfig(h host.Host, file string) config {
	text, _ := read(h, file) // Most of the files that git looks for do not exist.
	return parseConfig(string(text))
}

// parseConfig reads all that git does. It goes on where git would stop with an error.
func parseConfig(text string) (settings config) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	section := ""
	for {
		if text = strings.TrimLeft(text, " \t\r\n"); text == "" || len(settings) > maxSettings {
			return settings
		}
		if text[0] == '[' {
			section, text = cutSection(text[1:])
			// Every key holds a copy.
			section = section[:min(len(section), maxSection)]
			continue
		}
		end := strings.IndexAny(text, "= \t\n#;")
		if end < 0 {
			end = len(text)
		}
		if end == 0 {
			_, text, _ = strings.Cut(text, "\n")
			continue
		}
		s := setting{key: section + "." + strings.ToLower(text[:end])}
		var assigned bool
		if text, assigned = strings.CutPrefix(strings.TrimLeft(text[end:], " \t"), "="); assigned {
			whole := text
			s.value, text = cutValue(text)
			s.written = strings.TrimSpace(whole[:len(whole)-len(text)])
			s.value, _, _ = strings.Cut(s.value, "\x00")
		}
		s.bare = !assigned
		settings = append(settings, s)
	}
}

// cutSection reads what follows the "[" of a header.
func cutSection(text string) (section, rest string) {
	end := strings.IndexAny(text, "]\"\n")
	if end < 0 {
		return "", ""
	}
	name := []byte(strings.ToLower(strings.TrimSpace(text[:end])))
	if text[end] == '"' {
		name = append(name, '.')
		for end++; end < len(text)-1 && text[end] != '"'; end++ {
			if text[end] == '\\' {
				end++
			}
			name = append(name, text[end])
		}
	}
	return string(name), strings.TrimPrefix(text[min(end+1, len(text)):], "]")
}

// cutValue reads what follows an "=", to the end of its line.
func cutValue(text string) (value, rest string) {
	var out []byte
	kept, quoted := 0, false
	for text != "" && text[0] != '\n' {
		c := text[0]
		switch text = text[1:]; {
		case !quoted && (c == '#' || c == ';'):
			_, text, _ = strings.Cut(text, "\n")
			return string(out[:kept]), text
		case !quoted && (c == ' ' || c == '\t' || c == '\r'):
			if len(out) > 0 {
				out = append(out, c)
			}
			continue
		case c == '"':
			quoted = !quoted
		case c == '\\' && text != "":
			if i := strings.IndexByte("ntb", text[0]); i >= 0 {
				out = append(out, "\n\t\b"[i])
			} else if text[0] != '\n' {
				out = append(out, text[0])
			}
			text = text[1:]
		default:
			out = append(out, c)
		}
		kept = len(out)
	}
	return string(out[:kept]), text
}
