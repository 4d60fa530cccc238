package toolconfig

import (
	"maps"
	"regexp"
	"strings"
	"sync"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// nested is the value of a setting that is a list or map, which no variable can carry.
const nested = "\x00"

// decode returns a file's text in UTF-8, without a byte-order mark or carriage returns.
func decode(content []byte) string {
	text, _, _ := transform.Bytes(textunicode.BOMOverride(textunicode.UTF8.NewDecoder()), content) // Bad bytes are replaced.
	return strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "").Replace(string(text))
}

func isAlphanumeric(r rune) bool {
	return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// scalar returns a value without its quotes, or without the comment that starts at one of the marks.
func scalar(value string, commentMarks ...string) string {
	value = strings.TrimSpace(value)
	if value != "" && (value[0] == '"' || value[0] == '\'') {
		inner, _, _ := strings.Cut(value[1:], value[:1])
		return inner
	}
	for _, mark := range commentMarks {
		value, _, _ = strings.Cut(value, mark)
	}
	return strings.TrimSpace(value)
}

func parseNpmrc(text string) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(text) {
		key, value, assigned := strings.Cut(line, "=")
		if !assigned {
			value = "true"
		}
		key, isList := strings.CutSuffix(scalar(key, ";", "#"), "[]")
		if !strings.HasPrefix(key, "@") {
			key = strings.ReplaceAll(key, "-", "_")
		}
		// In a variable, npm splits a list at blank lines.
		if value = scalar(value, ";", "#"); isList && settings[npmPrefix+key] != "" {
			value = settings[npmPrefix+key] + "\n\n" + value
		}
		settings[npmPrefix+key] = value
	}
	return settings
}

// parseYAML reads the keys at the top of a map that is written a key to a line.
func parseYAML(text string) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(text) {
		key, value, found := strings.Cut(strings.TrimRight(line, "\n")+" ", ": ")
		if !found || strings.ContainsAny(line[:1], " \t#") {
			continue
		}
		if value = strings.TrimSpace(value); value == "" || strings.ContainsAny(value[:1], "[{|>#") {
			value = nested
		}
		settings[scalar(key)] = scalar(value, " #")
	}
	return settings
}

func parseYarnrc(text string) map[string]string {
	settings := map[string]string{}
	for key, value := range parseYAML(text) {
		name := []rune("YARN_")
		for _, r := range key {
			if unicode.IsUpper(r) {
				name = append(name, '_')
			}
			name = append(name, unicode.ToUpper(r))
		}
		settings[string(name)] = value
	}
	return settings
}

// parsePipConf reads the global section, and over it that of pip install.
func parsePipConf(text string) map[string]string {
	sections := map[string]map[string]string{"[global]": {}, "[install]": {}}
	var section map[string]string
	name, depth := "", 0
	for line := range strings.Lines(text) {
		trimmed, indent := strings.TrimSpace(line), len(line)-len(strings.TrimLeft(line, " \t"))
		switch at := strings.IndexAny(trimmed, "=:"); {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
		case name != "" && indent > depth:
			section[name] = strings.TrimSpace(section[name] + " " + trimmed)
		case trimmed[0] == '[':
			section, name = sections[trimmed], ""
		case at > 0 && section != nil:
			key := strings.TrimPrefix(strings.TrimSpace(trimmed[:at]), "--")
			name, depth = "PIP_"+strings.ToUpper(strings.ReplaceAll(key, "-", "_")), indent
			section[name] = strings.TrimSpace(trimmed[at+1:])
		}
	}
	maps.Copy(sections["[global]"], sections["[install]"])
	return sections["[global]"]
}

func parseGoEnv(text string) map[string]string {
	settings := map[string]string{}
	for line := range strings.Lines(text) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), "="); value != "" {
			settings[name] = value
		}
	}
	return settings
}

// hexSetting matches an Erlang term whose value is one word or text, so that a value never runs on into the next term.
var hexSetting = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`%.*|\{\s*(\w+)\s*,\s*(?:<<)?(\w+|"[^"\n]*")(?:/utf8)?(?:>>)?\s*\}\s*\.`)
})

// parseHexConfig reads terms such as {offline,true}. and {mirror_url,<<"https://example.org">>}.
func parseHexConfig(text string) map[string]string {
	settings := map[string]string{}
	for _, term := range hexSetting().FindAllStringSubmatch(text, -1) {
		if isComment := term[1] == ""; !isComment {
			settings["HEX_"+strings.ToUpper(term[1])] = scalar(term[2])
		}
	}
	return settings
}
