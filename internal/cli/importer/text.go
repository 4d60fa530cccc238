package importer

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/cli/annotate"
	"github.com/cordonc/cordonc/lang"
)

// Header starts every imported policy.
const Header = "# Imported from "

const userNamespaceRules = `
syscalls {
call "clone" {
action = "deny"
arg {
index = 0
mask = "CLONE_NEWUSER"
equals = "CLONE_NEWUSER"
}
}
call "unshare" {
action = "deny"
arg {
index = 0
mask = "CLONE_NEWUSER"
equals = "CLONE_NEWUSER"
}
}
}
`

// lintedText returns the policy with an ignore comment for each error of a lint rule.
func (d *draft) lintedText(lint Linter) ([]byte, error) {
	text, err := d.text()
	if err != nil {
		return nil, err
	}
	findings, err := lint(text)
	if err != nil {
		return nil, err
	}
	if d.withholdFlagged(text, findings) {
		return d.lintedText(lint)
	}
	findings = slices.DeleteFunc(findings, func(f diag.Diagnostic) bool { return f.Level != diag.Error })
	if slices.ContainsFunc(findings, func(f diag.Diagnostic) bool { return f.Code == "" || !f.At.IsFile() }) {
		return nil, append(diag.List{diag.Errorf(d.file.Span(0, 0), "this does not make a valid policy")}, findings...)
	}
	commented, ignored := annotate.IgnoreComments(text, findings, "as in the original, ")
	for _, finding := range ignored {
		d.differs(diag.Range{}, "as in the original, %s; a comment silences %s", finding.Message, finding.Code)
	}
	return lang.Format(&diag.File{Name: "the imported policy", Text: commented})
}

func (d *draft) text() ([]byte, error) {
	printed, err := lang.Print(d.policy)
	if err != nil {
		return nil, err
	}
	// The markers have nothing to do with the width of a line, or with its indentation.
	var body strings.Builder
	for line := range strings.Lines(string(printed)) {
		body.WriteString(strings.TrimLeft(line, " "))
	}
	out := fmt.Appendf(nil, "%s%s, a configuration of %s.\n", Header, escape.Printable(filepath.Base(d.file.Name)), d.format)
	for _, message := range d.messages() {
		if out = append(out, "# - "...); message.At.File != nil {
			out = fmt.Appendf(out, "line %d: ", message.At.Start.Line)
		}
		out = fmt.Appendf(out, "%s\n", escape.Printable(message.Message))
	}
	out = append(out, '\n')
	entries := d.symbols.asHCL(body.String())
	for _, each := range d.symbols.all {
		if slices.ContainsFunc([]string{"}", ")", "]", ",", "\n", " "}, func(end string) bool { return strings.Contains(entries, each.expression+end) }) {
			out = append(out, each.declaration...)
		}
	}
	if out = append(out, entries...); d.noUserNamespaces {
		out = append(out, userNamespaceRules...)
	}
	return lang.Format(&diag.File{Name: "the imported policy", Text: out})
}
