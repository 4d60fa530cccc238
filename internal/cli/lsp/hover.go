package lsp

import (
	"fmt"
	"strings"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/lists"
)

// hover shows the documentation of a name, or else the access to a path.
func (s *server) hover(doc *document, params documentParams) *hover {
	if !s.isInLanguage(doc) {
		return nil
	}
	offset := doc.offset(params.Position)
	i := doc.outline().under(offset)
	if i < 0 {
		return nil
	}
	var parts []string
	n := s.nameAt(doc, i)
	if n.about != "" {
		parts = append(parts, n.about)
	}
	if n.about == "" || n.kind == variableItem {
		parts = append(parts, s.accessAt(doc, offset)...)
	}
	if len(parts) == 0 {
		return nil
	}
	return &hover{markdown(strings.Join(parts, "\n\n")), doc.rangeOf(doc.outline().token(i).span)}
}

func (s *server) accessAt(doc *document, offset int) (parts []string) {
	s.checkStale(nil)
	for _, root := range s.rootsOf(doc) {
		c := root.checked
		for _, access := range c.AccessAt(func(at diag.Range) bool { return spanOf(at).touches(offset) && c.fileOf(at) == doc.real }) {
			heading := escape.MarkdownCode(access.Read.Names[0])
			if root != doc {
				heading += " under " + escape.MarkdownCode(doc.nameOf(diag.Range{File: &diag.File{Name: root.path}}))
			}
			if access.Absent {
				heading += " is optional and missing here, so this grant does not apply"
			}
			parts = append(parts, heading+"\n\n"+doc.describe(access.Read)+"\n"+doc.describe(access.Write))
		}
	}
	return parts
}

func (d *document) describe(answer cordonc.Answer) string {
	line := fmt.Sprintf("- %s: **%s**, %s", answer.Action, answer.Verdict, escape.MarkdownText(answer.Reason))
	if len(answer.By) == 0 {
		return line
	}
	return line + " (" + strings.Join(lists.Map(answer.By, func(at diag.Range) string { return escape.MarkdownCode(d.nameOf(at)) }), ", ") + ")"
}
