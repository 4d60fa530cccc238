package policyfile

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/diag"
)

// CheckTokens refuses what would stall HCL's parser, or overflow its stack, which nothing can recover from.
func CheckTokens(file *diag.File) diag.List {
	source := file.Text
	// The lexer would search to the end of the file from each comment that is never closed.
	if bytes.Contains(source, []byte("/*")) {
		source = append(slices.Clip(source), "\n#*/"...)
	}
	tokens, problems := hclsyntax.LexConfig(source, file.Name, hcl.InitialPos)
	if problems.HasErrors() {
		return Diagnostics(file, problems)
	}
	var depth nesting
	var text joining
	count := 0
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenNewline {
			count++
		}
		switch at := Range(file, token.Range); {
		case token.Type == hclsyntax.TokenComment && at.End.Byte > len(file.Text) && bytes.HasPrefix(token.Bytes, []byte("/*")):
			return diag.List{diag.Errorf(file.Span(at.Start.Byte, at.Start.Byte+2), "the comment is never closed").WithHint("end it with */")}
		case token.Type == hclsyntax.TokenNumberLit && IsOutsized(string(token.Bytes)):
			return diag.List{OutsizedNumber(at)}
		case depth.advance(token) > MaxNesting:
			return diag.List{NestedTooDeep(at)}
		case count > maxTokens:
			return diag.List{diag.Errorf(at, "the file has more than the limit of %d tokens, which is room for the limit of %d entries", maxTokens, MaxEntries)}
		case text.advance(token) > maxJoinedBytes:
			return diag.List{diag.Errorf(at, "parsing the strings takes more than the limit of 1 GiB of copying").
				WithHint(`this one has thousands of lines, or of "$" and "%%" signs; write a list instead`)}
		}
	}
	return nil
}

// joining counts the bytes that the parser copies to join the pieces of strings,
// which it does in quadratic time. A piece ends at each line, "$" and "%".
type joining struct {
	// open holds the size so far of each string that has not ended.
	open   []int
	copied int
}

func (j *joining) advance(token hclsyntax.Token) (copied int) {
	const bytesPerPiece = 16
	switch last := len(j.open) - 1; {
	case token.Type == hclsyntax.TokenOQuote || token.Type == hclsyntax.TokenOHeredoc:
		j.open = append(j.open, 0)
	case last < 0:
	case token.Type == hclsyntax.TokenCQuote || token.Type == hclsyntax.TokenCHeredoc:
		j.open = j.open[:last]
	case token.Type == hclsyntax.TokenQuotedLit || token.Type == hclsyntax.TokenStringLit || token.Type == hclsyntax.TokenTemplateSeqEnd:
		j.open[last] += len(token.Bytes) + bytesPerPiece
		j.copied += j.open[last]
	}
	return j.copied
}

// nesting follows how deep the syntax tree is at a token. Each open bracket is a
// level, and so is each operator, index or template directive in a chain of them.
type nesting struct {
	open []bracket
	// floor is the depth just inside the innermost bracket, and chain what has been added to it.
	floor, chain int
	previous     hclsyntax.TokenType
}

type bracket struct {
	closer       hclsyntax.TokenType
	floor, chain int
}

func (n *nesting) advance(token hclsyntax.Token) (depth int) {
	switch token.Type {
	case hclsyntax.TokenNewline, hclsyntax.TokenComment:
		return n.floor + n.chain
	case hclsyntax.TokenComma, hclsyntax.TokenEqual:
		n.chain = 0
	case hclsyntax.TokenIdent, hclsyntax.TokenNumberLit, hclsyntax.TokenOQuote:
		if n.previous == hclsyntax.TokenTemplateControl {
			n.directive(string(token.Bytes))
		} else if endsOperand(n.previous) {
			n.chain = 0
		}
	case hclsyntax.TokenOBrack:
		if endsOperand(n.previous) {
			n.chain++
		}
	case hclsyntax.TokenPlus, hclsyntax.TokenMinus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
		hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenBang, hclsyntax.TokenQuestion,
		hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan, hclsyntax.TokenLessThanEq,
		hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq, hclsyntax.TokenDoubleColon:
		n.chain++
	}
	n.previous = token.Type

	if closer, opens := closerOf(token.Type); opens {
		n.open = append(n.open, bracket{closer, n.floor, n.chain})
		n.floor, n.chain = n.floor+n.chain, 0
		// A string holds more only through ${ or %{, which count.
		if closer != hclsyntax.TokenCQuote && closer != hclsyntax.TokenCHeredoc {
			n.floor++
		}
	} else if last := len(n.open) - 1; last >= 0 && n.open[last].closer == token.Type {
		n.floor, n.chain, n.open = n.open[last].floor, n.open[last].chain, n.open[:last]
	}
	return n.floor + n.chain
}

// directive counts %{ if } and %{ for } against the string around them.
func (n *nesting) directive(keyword string) {
	switch around := &n.open[len(n.open)-1]; keyword {
	case "if", "for":
		around.chain++
	case "endif", "endfor":
		around.chain = max(around.chain-1, 0)
	}
}

func closerOf(opener hclsyntax.TokenType) (closer hclsyntax.TokenType, opens bool) {
	switch opener {
	case hclsyntax.TokenOBrace:
		return hclsyntax.TokenCBrace, true
	case hclsyntax.TokenOBrack:
		return hclsyntax.TokenCBrack, true
	case hclsyntax.TokenOParen:
		return hclsyntax.TokenCParen, true
	case hclsyntax.TokenOQuote:
		return hclsyntax.TokenCQuote, true
	case hclsyntax.TokenOHeredoc:
		return hclsyntax.TokenCHeredoc, true
	case hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
		return hclsyntax.TokenTemplateSeqEnd, true
	}
	return hclsyntax.TokenNil, false
}

func endsOperand(token hclsyntax.TokenType) bool {
	switch token {
	case hclsyntax.TokenIdent, hclsyntax.TokenNumberLit, hclsyntax.TokenCQuote, hclsyntax.TokenCHeredoc,
		hclsyntax.TokenCBrace, hclsyntax.TokenCBrack, hclsyntax.TokenCParen:
		return true
	}
	return false
}
