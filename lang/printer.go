package lang

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/policy"
)

// lineWidth is the length past which a list gets a line for each entry.
const lineWidth = 80

// printer writes HCL, leaving indentation and alignment to the formatter.
type printer struct {
	language language
	// host, if set, tells which spellings are one path.
	host     host.Host
	text     bytes.Buffer
	problems diag.List
	// at is the place of the entry that was written last.
	at diag.Range
}

// set writes an attribute whose value is already HCL.
func (out *printer) set(name, expression string) {
	fmt.Fprintf(&out.text, "%s = %s\n", name, expression)
}

// block writes a block. Its header is the type and any quoted label.
func (out *printer) block(header string, content func()) {
	if written := out.text.Bytes(); len(written) > 0 && !bytes.HasSuffix(written, []byte("{\n")) {
		out.text.WriteByte('\n')
	}
	out.text.WriteString(header + " {\n")
	content()
	out.text.WriteString("}\n")
}

// list writes a list of expressions, unless it is empty.
func (out *printer) list(name string, items []string) {
	switch joined := strings.Join(items, ", "); {
	case len(items) == 0:
	case len(items) == 1 || len(name)+len(joined) <= lineWidth:
		out.set(name, "["+joined+"]")
	default:
		out.set(name, "[\n"+strings.Join(items, ",\n")+",\n]")
	}
}

func (out *printer) words(name string, words []diag.Name) {
	items := make([]string, len(words))
	for i, word := range words {
		items[i] = out.quote(word.Text, word.At)
	}
	out.list(name, items)
}

func (out *printer) paths(name string, paths []policy.Path) {
	out.list(name, lists.Distinct(lists.Map(paths, out.path)))
}

func (out *printer) toggle(name string, s policy.Switch) {
	if s.Set {
		out.at = s.At
		out.set(name, strconv.FormatBool(s.On))
	}
}

// path returns an expression for a path that means the same in any file.
func (out *printer) path(p policy.Path) string {
	expression := out.quote(spell(p, &out.problems), p.At)
	if p.Seed.Name != "" {
		expression += ", " + out.quote(p.Seed.Name, p.At) + ", " + out.quote(p.Seed.Text, p.At)
	}
	if p.Ensure {
		expression = "ensure_dir(" + expression + ")"
	}
	if p.Optional {
		expression = "optional(" + expression + ")"
	}
	return expression
}

// spell returns a path with its directory written out, which must not make it mean something else.
func spell(p policy.Path, problems *diag.List) string {
	if p.IsRelative() && p.Dir != "" {
		if refused := (policy.Policy{WorkingDir: policy.Path{Text: p.Dir}}).Validate(); refused != nil {
			problems.Add(diag.Errorf(p.At, "the directory %q cannot be written in a policy: %s", p.Dir, refused[0].Message).
				WithHint("rename the directory, or keep using the original files"))
		}
	}
	return p.String()
}

func (out *printer) quote(text string, at diag.Range) string {
	if out.at = at; !utf8.ValidString(text) {
		out.problems.Add(diag.Errorf(at, "this contains bytes that are not UTF-8, which a policy file cannot spell"))
	}
	return policyfile.Quote(text)
}
