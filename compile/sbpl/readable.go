package sbpl

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// tokens matches a string, a comment, a parenthesis, or a symbol.
var tokens = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`#?"(?:[^"\\]|\\.)*"|;.*|[()]|[^\s()"]+`) })

// anyDirectories is what "**" comes to in a regex.
const anyDirectories = `(/[^/]+)*`

// Readable returns the profile's rules without comments, as a rule on a line of its own for each of their filters.
// A filter with alternatives goes on as an indented outline, one alternative to a line.
func (p Profile) Readable() string {
	var out strings.Builder
	words := tokens().FindAllString(p.rules, -1)
	for _, rule := range parseExpression(&words).args {
		if len(rule.args) == 0 {
			out.WriteString(rule.String() + "\n")
		}
		for _, filter := range rule.args {
			if filter.hasAlternatives() {
				out.WriteString(rule.head + "\n")
				filter.outline(&out, "  ")
			} else {
				out.WriteString("(" + rule.head + " " + filter.String() + ")\n")
			}
		}
	}
	return out.String()
}

// expression is a list in parentheses: its symbols and strings, then the lists inside it.
type expression struct {
	head string
	args []expression
}

// parseExpression consumes words up to the parenthesis that closes the current list.
func parseExpression(words *[]string) (e expression) {
	for len(*words) > 0 {
		word := (*words)[0]
		switch *words = (*words)[1:]; word[0] {
		case ';':
		case '(':
			e.args = append(e.args, parseExpression(words))
		case ')':
			return e
		default:
			e.head = strings.TrimPrefix(e.head+" "+word, " ")
		}
	}
	return e
}

func (e expression) String() string {
	parts := []string{e.head}
	for _, arg := range e.args {
		parts = append(parts, arg.String())
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func (e expression) hasAlternatives() bool {
	return e.head == "require-any" || slices.ContainsFunc(e.args, expression.hasAlternatives)
}

// outline writes a filter with its parts below it. Alternatives that differ only in the directory
// before "**" are written once, after those directories, so that a new grant adds one line to each list.
func (e expression) outline(out *strings.Builder, indent string) {
	if !e.hasAlternatives() {
		out.WriteString(indent + e.String() + "\n")
		return
	}
	out.WriteString(indent + e.head + "\n")
	indent += "  "
	var tails []string
	dirs := map[string][]string{}
	for _, arg := range e.args {
		pattern, isRegex := strings.CutPrefix(arg.head, `regex "^`)
		dir, tail, floats := strings.Cut(pattern, anyDirectories)
		if !isRegex || !floats || e.head != "require-any" {
			arg.outline(out, indent)
			continue
		}
		if dirs[tail] == nil {
			tails = append(tails, tail)
		}
		if !slices.Contains(dirs[tail], dir) {
			dirs[tail] = append(dirs[tail], dir)
		}
	}
	var current []string
	for _, tail := range tails {
		if !slices.Equal(current, dirs[tail]) {
			current = dirs[tail]
			for _, dir := range current {
				out.WriteString(indent + `anywhere under "` + dir + "\"\n")
			}
		}
		out.WriteString(indent + `  (regex "` + tail + ")\n")
	}
}
