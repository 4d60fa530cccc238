package lsp

import (
	"bytes"
	"slices"
	"sort"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/internal/policyfile"
)

// outline is the attributes and blocks of a text. It is made from tokens, because HCL's
// parser drops what follows a syntax error, and a text that is being typed mostly has one.
type outline struct {
	top    *item
	tokens []token
}

type form uint8

const (
	// unfinished is a name, perhaps with labels, that has no "=" or "{" yet.
	unfinished form = iota
	attribute
	block
)

// item is an attribute or a block.
type item struct {
	form            form
	name, label     string
	nameAt, labelAt span
	// value is the expression of an attribute.
	value    span
	parent   *item
	children []*item
}

// token has the state after it.
type token struct {
	span
	kind hclsyntax.TokenType
	// body is the enclosing block, and item what is being written there, if anything.
	body, item *item
	quoted     bool
}

func newOutline(content string) *outline {
	// Lexing starts again after a string that is not closed, which would otherwise swallow the rest.
	const mostRestarts = 8
	top := &item{form: block}
	b := outliner{content: content, body: top, outline: outline{top: top}}
	for start, restarts := 0, 0; len(content) <= policyfile.MaxBytes; restarts++ {
		tokens, _ := hclsyntax.LexConfig([]byte(content[start:]), "", hcl.InitialPos)
		broken := slices.IndexFunc(tokens, func(t hclsyntax.Token) bool { return t.Type == hclsyntax.TokenQuotedNewline })
		if broken < 0 || restarts == mostRestarts {
			b.addAll(tokens, start)
			break
		}
		b.addAll(tokens[:broken], start)
		start += tokens[broken].Range.Start.Byte
		if quote := slices.Index(b.open, hclsyntax.TokenOQuote); quote >= 0 {
			b.open = b.open[:quote]
		}
	}
	return &b.outline
}

type outliner struct {
	outline
	content    string
	body, item *item
	// open has the brackets and quotes of the item that are not closed yet.
	open []hclsyntax.TokenType
}

func (b *outliner) addAll(tokens hclsyntax.Tokens, base int) {
	for i, t := range tokens {
		if t.Type == hclsyntax.TokenEOF {
			return
		}
		at := span{base + t.Range.Start.Byte, base + t.Range.End.Byte}
		if !bytes.HasSuffix(t.Bytes, []byte("\n")) || t.Type != hclsyntax.TokenNewline && t.Type != hclsyntax.TokenComment {
			b.add(t.Type, at)
		} else if len(b.open) == 0 || !slices.Contains(b.open, hclsyntax.TokenOBrace) && startsItem(tokens[i+1:]) {
			b.item, b.open = nil, nil
		}
		quoted := b.isInside(hclsyntax.TokenOQuote) || b.isInside(hclsyntax.TokenOHeredoc)
		b.tokens = append(b.tokens, token{at, t.Type, b.body, b.item, quoted})
	}
}

// startsItem reports whether a line cannot be the rest of a list or a call, whose bracket must then be missing.
func startsItem(line hclsyntax.Tokens) bool {
	if len(line) < 2 || line[0].Type != hclsyntax.TokenIdent || slices.Contains([]string{"for", "in", "if"}, string(line[0].Bytes)) {
		return false
	}
	return line[1].Type == hclsyntax.TokenEqual || line[1].Type == hclsyntax.TokenOBrace || line[1].Type == hclsyntax.TokenOQuote
}

func (b *outliner) isInside(opener hclsyntax.TokenType) bool {
	return len(b.open) > 0 && b.open[len(b.open)-1] == opener
}

func (b *outliner) add(kind hclsyntax.TokenType, at span) {
	switch {
	case kind == hclsyntax.TokenComment:
	case kind == hclsyntax.TokenCBrace && !slices.Contains(b.open, hclsyntax.TokenOBrace):
		if b.item, b.open = nil, nil; b.body.parent != nil {
			b.body = b.body.parent
		}
	case b.item == nil:
		if kind == hclsyntax.TokenIdent {
			b.item = &item{name: b.content[at.start:at.end], nameAt: at, parent: b.body}
			b.body.children = append(b.body.children, b.item)
		}
	case b.item.form == attribute:
		if b.item.value.end = at.end; b.item.value.start == 0 {
			b.item.value.start = at.start
		}
		b.nest(kind)
	case kind == hclsyntax.TokenEqual:
		b.item.form = attribute
	case kind == hclsyntax.TokenOBrace:
		b.item.form = block
		b.body, b.item, b.open = b.item, nil, nil
	default:
		if (kind == hclsyntax.TokenQuotedLit || kind == hclsyntax.TokenIdent) && b.item.label == "" {
			b.item.label, b.item.labelAt = b.content[at.start:at.end], at
		}
		b.nest(kind)
	}
}

func (b *outliner) nest(kind hclsyntax.TokenType) {
	const deepest = 256
	switch kind {
	case hclsyntax.TokenOBrace, hclsyntax.TokenOBrack, hclsyntax.TokenOParen, hclsyntax.TokenOQuote,
		hclsyntax.TokenOHeredoc, hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
		b.open = append(b.open[:min(len(b.open), deepest)], kind)
	case hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenCQuote,
		hclsyntax.TokenCHeredoc, hclsyntax.TokenTemplateSeqEnd:
		b.open = b.open[:max(len(b.open)-1, 0)]
	}
}

// before returns the index of the last token that starts before an offset, or -1.
func (o *outline) before(offset int) int {
	return sort.Search(len(o.tokens), func(i int) bool { return o.tokens[i].start >= offset }) - 1
}

// token returns the state at the start of the file for an index that is out of range.
func (o *outline) token(i int) token {
	if i < 0 || i >= len(o.tokens) {
		return token{body: o.top}
	}
	return o.tokens[i]
}

// under returns the index of the token that the cursor is on, or of the name that ends there.
func (o *outline) under(offset int) int {
	i := o.before(offset + 1)
	if previous := o.token(i - 1); o.token(i).kind != hclsyntax.TokenIdent && previous.kind == hclsyntax.TokenIdent && previous.end == offset {
		return i - 1
	} else if !o.token(i).touches(offset) {
		return -1
	}
	return i
}

// hasPolicyBody reports whether a block has the same body as a file.
func (it *item) hasPolicyBody() bool {
	return it.parent == nil || it.name == "platform" || it.name == "program" || it.name == "group"
}

// blocks returns those of one type in a file's body, under any condition.
func (it *item) blocks(name string) (found []*item) {
	for _, child := range it.children {
		if child.name == name && child.form != attribute {
			found = append(found, child)
		} else if child.hasPolicyBody() {
			found = append(found, child.blocks(name)...)
		}
	}
	return found
}

func (it *item) attribute(name string) *item {
	if i := slices.IndexFunc(it.children, func(child *item) bool { return child.form == attribute && child.name == name }); i >= 0 {
		return it.children[i]
	}
	return nil
}
