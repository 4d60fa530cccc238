package sbpl

import (
	"regexp"
	"strings"
	"sync"
)

// tokens matches a string, a comment, a parenthesis, or a symbol.
var tokens = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`#?"(?:[^"\\]|\\.)*"|;.*|[()]|[^\s()"]+`) })

// Readable returns the profile's rules without comments, as a rule on a line of its own for each of their filters.
func (p Profile) Readable() string {
	var out, head, filter strings.Builder
	depth, filters := 0, 0
	add := func(to *strings.Builder, token string) {
		if token != ")" && to.Len() > 0 && !strings.HasSuffix(to.String(), "(") {
			to.WriteByte(' ')
		}
		to.WriteString(token)
	}
	for _, token := range tokens().FindAllString(p.rules, -1) {
		if token == "(" {
			depth++
		}
		switch {
		case token[0] == ';':
		case depth > 1:
			add(&filter, token)
		default:
			add(&head, token)
		}
		if token != ")" {
			continue
		}
		switch depth--; depth {
		case 1:
			out.WriteString(head.String() + " " + filter.String() + ")\n")
			filter.Reset()
			filters++
		case 0:
			if filters == 0 {
				out.WriteString(head.String() + "\n")
			}
			head.Reset()
			filters = 0
		}
	}
	return out.String()
}
