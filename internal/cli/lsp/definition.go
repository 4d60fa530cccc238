package lsp

import (
	"fmt"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// definition finds a module, a preset, a variable of either or of the document, or a local.
func (s *server) definition(doc *document, params documentParams) *location {
	if !s.isInLanguage(doc) {
		return nil
	}
	o := doc.outline()
	i := o.under(doc.offset(params.Position))
	// The cursor may be on any part of var.NAME, or on a label's quotes.
	switch t := o.token(i); {
	case t.kind == hclsyntax.TokenIdent && o.token(i+1).kind == hclsyntax.TokenDot && o.token(i-1).kind != hclsyntax.TokenDot:
		i += 2
	case t.kind == hclsyntax.TokenDot || t.kind == hclsyntax.TokenOQuote:
		i++
	case t.kind == hclsyntax.TokenCQuote:
		i--
	}
	n := s.nameAt(doc, i)
	m := n.declaredIn
	if m == nil {
		return nil
	}
	if m.preset != nil {
		var err error
		if m.path, err = s.presets.path(m.preset); err != nil {
			fmt.Fprintf(s.log, "cannot show the preset %s: %v\n", m.preset.Name, err)
			return nil
		}
	}
	found := &location{uriOf(m.path), m.rangeOf(n.declaredAt)}
	if open := s.documentAt(realPath(m.path)); open != nil {
		found.URI = open.uri
	}
	return found
}
