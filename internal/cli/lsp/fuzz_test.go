package lsp

import (
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/cordonc/cordonc/docs"
	"github.com/cordonc/cordonc/lang"
)

func FuzzPosition(f *testing.F) {
	f.Add("use \"git\" {\n  \n}\ndeny = [\"😀\", var.", 0, 6)
	f.Add("\uFEFFvariable \"a\" {\r\n default = \"${\r\nlimits {\n mem", 3, 3)
	f.Add("read_only = <<E\n😀\nE\n# é", 0, 2)
	terms := docs.Terms()
	f.Fuzz(func(t *testing.T, raw string, line, character int) {
		doc := &document{text: newText(raw), path: "/absent/policy.hcl", recognized: true}
		// JSON carries only valid text, and a module would be read from the disk.
		if !utf8.ValidString(raw) || slices.ContainsFunc(doc.outline().tokens, func(t token) bool { return t.item != nil && lang.IsModuleName(t.item.label) }) {
			return
		}
		for offset := range doc.content + "\n" {
			if at := doc.position(offset); doc.offset(at) != offset {
				t.Fatalf("offset %d is at %v, which is offset %d", offset, at, doc.offset(at))
			}
		}
		s := &server{ctx: t.Context(), terms: terms}
		params := documentParams{Position: position{line, character}}
		cursor := doc.offset(params.Position)
		atCursor := func(r textRange) bool { return span{doc.offset(r.Start), doc.offset(r.End)}.touches(cursor) }
		for _, item := range s.complete(doc, params) {
			if r := item.TextEdit.Range; !atCursor(r) || r.Start.Line != r.End.Line {
				t.Fatalf("at offset %d, completing %q replaces %v", cursor, item.Label, r)
			}
		}
		if shown := s.hover(doc, params); shown != nil && !atCursor(shown.Range) {
			t.Errorf("at offset %d, the hover is about %v", cursor, shown.Range)
		}
	})
}
