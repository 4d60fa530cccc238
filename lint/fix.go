package lint

import (
	"bytes"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lang"
)

// span is the bytes of a file from start up to end.
type span struct{ start, end int }

func spanOf(r hcl.Range) span { return span{r.Start.Byte, r.End.Byte} }

// Fix returns a file's text, formatted, without what its removable findings point
// at, and those findings. It removes only an entry of a grant's literal list, a
// local, or an ignore comment. Every other comment stays.
func Fix(file *diag.File, findings diag.List) (text []byte, fixed diag.List, err error) {
	body, _ := policyfile.Parse(file)
	if body == nil {
		return file.Text, nil, nil
	}
	tokens, _ := hclsyntax.LexConfig(file.Text, file.Name, hcl.InitialPos)
	e := editor{tokens: tokens, removable: map[int]span{}, cut: make([]bool, len(file.Text))}
	e.survey(body)
	for _, finding := range findings {
		if !finding.Removable || finding.At.File != file {
			continue
		}
		if finding.Code == "unused-ignore" {
			e.erase(span{finding.At.Start.Byte, finding.At.End.Byte})
		} else if whole, found := e.removable[finding.At.Start.Byte]; found {
			e.removeWithComma(whole)
		} else {
			continue
		}
		fixed.Add(finding)
	}
	if len(fixed) == 0 {
		return file.Text, nil, nil
	}
	text, err = lang.Format(&diag.File{Name: file.Name, Text: e.apply(file.Text)})
	return text, fixed, err
}

type editor struct {
	tokens hclsyntax.Tokens
	// removable has what to remove for a finding that starts at an offset.
	removable map[int]span
	cut       []bool
}

func (e *editor) survey(body *hclsyntax.Body) {
	for name, attribute := range body.Attributes {
		list, isList := attribute.Expr.(*hclsyntax.TupleConsExpr)
		if !isList || name != "read_only" && name != "read_write" {
			continue
		}
		for _, item := range list.Exprs {
			e.removable[item.Range().Start.Byte] = spanOf(item.Range())
			if call, isCall := item.(*hclsyntax.FunctionCallExpr); isCall && call.Name == "optional" && len(call.Args) == 1 {
				e.removable[call.Args[0].Range().Start.Byte] = spanOf(item.Range())
			}
		}
	}
	for _, block := range body.Blocks {
		switch block.Type {
		case "platform", "program", "group":
			e.survey(block.Body)
		case "locals":
			for _, local := range block.Body.Attributes {
				e.removable[local.NameRange.Start.Byte] = spanOf(local.SrcRange)
			}
		}
	}
}

func (e *editor) erase(s span) {
	for i := s.start; i < s.end; i++ {
		e.cut[i] = true
	}
}

// removeWithComma removes the code in a span, and the comma that would be left over.
func (e *editor) removeWithComma(s span) {
	first, _ := slices.BinarySearchFunc(e.tokens, s.start, func(t hclsyntax.Token, start int) int { return t.Range.Start.Byte - start })
	next := first
	for ; e.tokens[next].Range.Start.Byte < s.end; next++ {
		if token := e.tokens[next]; token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
			e.erase(spanOf(token.Range))
		}
	}
	for e.tokens[next].Type == hclsyntax.TokenComment || e.tokens[next].Type == hclsyntax.TokenNewline {
		next++
	}
	switch e.tokens[next].Type {
	case hclsyntax.TokenComma:
		e.erase(spanOf(e.tokens[next].Range))
	case hclsyntax.TokenCBrack:
		before := first - 1
		for e.cut[e.tokens[before].Range.Start.Byte] {
			before--
		}
		if e.tokens[before].Type == hclsyntax.TokenComma {
			e.erase(spanOf(e.tokens[before].Range))
		}
	}
}

// apply returns the text without what is cut, and without the lines that this empties.
func (e *editor) apply(text []byte) (kept []byte) {
	offset := 0
	for line := range bytes.Lines(text) {
		start := len(kept)
		for i, b := range line {
			if !e.cut[offset+i] {
				kept = append(kept, b)
			}
		}
		if len(kept)-start < len(line) && len(bytes.TrimSpace(kept[start:])) == 0 {
			kept = kept[:start]
		}
		offset += len(line)
	}
	return kept
}
