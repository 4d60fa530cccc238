package toolconfig

import (
	"errors"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/hostfacts/credential"
)

var (
	errNotXML   = errors.New("it is not well-formed XML")
	errHasToken = errors.New("one of its settings may contain a token; move that setting to the project's own configuration")
)

// copiedFile is one whose settings no variable can carry, so that the sandbox gets a copy without the rest.
type copiedFile struct {
	// to is relative to the cache.
	from, to string
	filter   func(text string) (string, error)
}

func (c *Config) copy(m Machine, file copiedFile) {
	c.Copies[file.to] = ""
	text, exists := c.read(m, file.from)
	if !exists || strings.TrimSpace(text) == "" {
		return
	}
	if kept, err := file.filter(text); err != nil {
		c.lose(file.from, err.Error())
	} else {
		c.Copies[file.to] = kept
	}
}

// filterProperties returns a filter that keeps the Java properties whose names have one of the prefixes.
func filterProperties(prefixes ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		var kept strings.Builder
		entry := ""
		for line := range strings.Lines(text + "\n\n") {
			line = strings.TrimLeft(strings.TrimSuffix(line, "\n"), " \t\f")
			if entry == "" && (strings.HasPrefix(line, "#") || strings.HasPrefix(line, "!")) {
				continue
			}
			// An odd number of backslashes continues the line.
			if entry += line; (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1 {
				entry = entry[:len(entry)-1]
				continue
			}
			if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) }) &&
				!credential.InFile(strings.ReplaceAll(entry, `\`, "")) {
				kept.WriteString(entry + "\n")
			}
			entry = ""
		}
		return kept.String(), nil
	}
}
