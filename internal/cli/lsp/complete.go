package lsp

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// complete lists all that can stand at the cursor, and leaves filtering to the editor.
func (s *server) complete(doc *document, params documentParams) []completionItem {
	items := []completionItem{}
	if !s.isInLanguage(doc) {
		return items
	}
	o, offset := doc.outline(), doc.offset(params.Position)
	i := o.before(offset)
	t, typed := o.token(i), span{offset, offset}
	switch {
	case t.kind == hclsyntax.TokenComment && (offset < t.end || offset == t.end && !strings.HasSuffix(doc.at(t.span), "\n")):
		return items
	case (t.kind == hclsyntax.TokenIdent || t.kind == hclsyntax.TokenQuotedLit) && t.touches(offset):
		// The rest of a word is replaced too, but not what a string without its closing quote has swallowed.
		typed = span{t.start, t.end - len(strings.TrimLeft(doc.content[offset:t.end], wordCharacters))}
		i--
	}
	body := o.token(i).body
	for _, n := range s.namesAfter(doc, i) {
		if set := body.attribute(n.text); n.kind == propertyItem && set != nil && set.nameAt != typed {
			continue
		}
		item := completionItem{Label: n.text, Kind: n.kind, TextEdit: doc.edit(typed, n.text)}
		if n.about != "" {
			item.Documentation = markdown(n.about)
		}
		items = append(items, item)
	}
	return items
}

const wordCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-:@"
