package lang

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/diag"
)

// Parse parses HCL, within the limits on nesting and numbers. The body is nil if there are errors.
func Parse(file *diag.File) (*hclsyntax.Body, diag.List) {
	if problems := checkTokens(file); problems != nil {
		return nil, problems
	}
	return parseTrusted(file)
}

func parseTrusted(file *diag.File) (*hclsyntax.Body, diag.List) {
	parsed, problems := hclsyntax.ParseConfig(file.Text, file.Name, hcl.InitialPos)
	if problems.HasErrors() {
		return nil, Diagnostics(file, problems)
	}
	return parsed.Body.(*hclsyntax.Body), nil
}

// Diagnostics converts the errors that HCL reports in file.
func Diagnostics(file *diag.File, problems hcl.Diagnostics) (converted diag.List) {
	for _, problem := range problems[:min(len(problems), maxProblems+1)] {
		at := diag.Range{File: file}
		if problem.Subject != nil {
			at = Range(file, *problem.Subject)
		}
		summary := strings.ToLower(problem.Summary[:1]) + problem.Summary[1:]
		detail := strings.Join(strings.Fields(problem.Detail), " ")
		converted.Add(diag.Diagnostic{Level: diag.Error, At: at, Message: summary, Hint: detail})
	}
	return converted
}

// visit calls found with each node of type T under root.
func visit[T hclsyntax.Node](root hclsyntax.Node, found func(T)) {
	_ = hclsyntax.VisitAll(root, func(node hclsyntax.Node) hcl.Diagnostics {
		if match, ok := node.(T); ok {
			found(match)
		}
		return nil
	})
}

// checkTokens refuses what would overflow the parser's stack, which nothing can recover from.
func checkTokens(file *diag.File) diag.List {
	tokens, problems := hclsyntax.LexConfig(file.Text, file.Name, hcl.InitialPos)
	if problems.HasErrors() {
		return Diagnostics(file, problems)
	}
	var depth nesting
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenNumberLit && isOutsized(string(token.Bytes)) {
			return diag.List{outsizedNumber(Range(file, token.Range))}
		}
		if depth.advance(token) > maxNesting {
			return diag.List{nestedTooDeep(Range(file, token.Range))}
		}
	}
	return nil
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
		hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq:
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
