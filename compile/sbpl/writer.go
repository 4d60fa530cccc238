package sbpl

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
)

const (
	// maxStringBytes is the longest string that Seatbelt's reader takes.
	maxStringBytes = 1023
	// maxFilters keeps one rule within what Seatbelt's compiler is known to take.
	maxFilters = 64
)

// form is one list of the profile: a rule, or a filter.
type form struct {
	head string
	args []form
	// at is the source that a comment names.
	at diag.Range
}

func allOf(filters ...form) form { return form{head: "require-all", args: filters} }

func not(filter form) form { return form{head: "require-not", args: []form{filter}} }

// anyOf needs at least one filter.
func anyOf(filters ...form) form {
	if len(filters) == 1 {
		return filters[0]
	}
	return form{head: "require-any", args: filters}
}

// writer gathers the text of a profile, and what could not be put in it.
type writer struct {
	out strings.Builder
	// heading is written before the next rule, so that an empty section leaves no trace.
	heading string
	diags   diag.List
}

func (w *writer) section(comment string) { w.heading = "\n; " + comment + "\n" }

// text writes rules that are the same in every profile.
func (w *writer) text(rules string) {
	w.out.WriteString(w.heading + rules)
	w.heading = ""
}

func (w *writer) allow(operations string, filters ...form) { w.rule("allow "+operations, filters) }
func (w *writer) deny(operations string, filters ...form)  { w.rule("deny "+operations, filters) }

// rule writes nothing if there are no filters: a rule without any would match every request.
func (w *writer) rule(head string, filters []form) {
	for some := range slices.Chunk(filters, maxFilters) {
		w.form(form{head: head, args: some}, "", "")
	}
}

func (w *writer) form(f form, indent, closers string) {
	w.text(indent + "(" + f.head)
	if len(f.args) == 0 {
		w.text(")" + closers)
		if source := f.at.Brief(); source != "" {
			w.text(" ; " + source)
		}
	}
	w.text("\n")
	for i, arg := range f.args {
		if i < len(f.args)-1 {
			w.form(arg, indent+"  ", "")
		} else {
			w.form(arg, indent+"  ", closers+")")
		}
	}
}

// filter returns a filter that takes one string.
func (w *writer) filter(name, text string, at diag.Range) form {
	switch {
	case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl):
		w.diags.Add(diag.Errorf(at, "%q has a control character or is not UTF-8, which an SBPL profile cannot spell", text).
			WithHint("rename the file, or name a directory above it"))
	case len(text) > maxStringBytes:
		w.diags.Add(diag.Errorf(at, "%.60q... is longer than SBPL's limit of %d bytes", text, maxStringBytes))
	}
	escaped := strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`)
	return form{head: name + ` "` + escaped + `"`, at: at}
}

func (w *writer) literal(path string, at diag.Range) form { return w.filter("literal", path, at) }
func (w *writer) subpath(path string, at diag.Range) form { return w.filter("subpath", path, at) }

// places is a set of paths, each with the first source that called for it.
type places map[string]diag.Range

func (p places) add(name string, at diag.Range) places {
	if _, known := p[name]; !known {
		p[name] = at
	}
	return p
}

// addAbove adds the directories above a path, but for the root.
func (p places) addAbove(name string, at diag.Range) places {
	for dir := path.Dir(name); len(dir) > 1; dir = path.Dir(dir) {
		p.add(dir, at)
	}
	return p
}

func (w *writer) literals(p places) (filters []form) {
	for _, name := range slices.SortedFunc(maps.Keys(p), paths.Compare) {
		filters = append(filters, w.literal(name, p[name]))
	}
	return filters
}
