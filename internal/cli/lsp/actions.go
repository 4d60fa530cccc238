package lsp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/internal/policyfile"
	"github.com/cordonc/cordonc/lint"
)

// codeActions offers what can be done about the findings and gaps on some lines.
func (s *server) codeActions(doc *document, params documentParams) []codeAction {
	actions := []codeAction{}
	if only := params.Context.Only; len(only) > 0 && !slices.Contains(only, quickFix) || !policyfile.HCL.Reads(doc.path) {
		return actions
	}
	s.checkStale(nil)
	chosen := func(where span) bool {
		r := doc.rangeOf(where)
		return r.Start.Line <= params.Range.End.Line && params.Range.Start.Line <= r.End.Line
	}
	// Each fix parses the file, and a selection can contain a thousand findings.
	const mostFindings = 10
	findings := slices.DeleteFunc(s.findings(doc), func(f finding) bool { return f.elsewhere || !chosen(f.where) })
	for _, f := range findings[:min(len(findings), mostFindings)] {
		about := []diagnostic{s.diagnostic(doc, f)}
		// An entry that does nothing in a module under one policy may decide something under another.
		if f.Removable && f.root == doc {
			if text, fixed, err := lint.Fix(f.At.File, diag.List{f.Diagnostic}); err == nil && len(fixed) > 0 {
				action := doc.action(fmt.Sprintf("Remove it (%s)", f.Code), about, doc.editsTo(string(text))...)
				action.IsPreferred = true
				actions = append(actions, action)
			}
		}
		if edit, possible := doc.ignoring(f); possible {
			actions = append(actions, doc.action(fmt.Sprintf("Ignore %s here, with a comment", f.Code), about, edit))
		}
	}
	// Only a policy that the command line names can accept a gap. Finding them builds every target, so that waits until the user asks.
	if params.Context.TriggerKind != automatic && slices.Contains(s.rootsOf(doc), doc) {
		actions = append(actions, s.gapActions(doc, chosen)...)
	}
	return actions
}

func (d *document) action(title string, about []diagnostic, edits ...textEdit) codeAction {
	action := codeAction{Title: title, Kind: quickFix, Diagnostics: about}
	action.Edit.Changes = map[documentURI][]textEdit{d.uri: edits}
	return action
}

// ignoring returns the edit that puts an ignore comment above a finding, if that would silence it.
func (d *document) ignoring(f finding) (textEdit, bool) {
	o, line := d.outline(), d.line(d.position(f.where.start).Line)
	aboutComment := f.At.Start.Line > 0 && o.token(o.before(f.where.start+1)).kind == hclsyntax.TokenComment
	previous := o.token(o.before(line.start))
	if !f.root.checked.CanIgnore(f.Code) || aboutComment || previous.quoted || previous.end > line.start {
		return textEdit{}, false
	}
	indent := strings.TrimSuffix(d.at(line), strings.TrimLeft(d.at(line), " \t"))
	return d.edit(span{line.start, line.start}, fmt.Sprintf("%s# cordonc:ignore %s REASON\n", indent, f.Code)), true
}

// gapActions offers the gaps of every enforcer. They are no diagnostics, as a policy does not say which of those it is meant for.
func (s *server) gapActions(doc *document, chosen func(span) bool) (actions []codeAction) {
	c, uses := doc.checked, map[string]span{}
	if c.gaps == nil {
		c.gaps = c.OpenGaps()
	}
	for _, entry := range slices.Sorted(maps.Keys(c.gaps)) {
		i := slices.IndexFunc(c.gaps[entry], func(d diag.Diagnostic) bool { return chosen(s.spanLeadingTo(doc, d.At.InOwnFiles(), uses)) })
		if i >= 0 {
			scope := lists.Either(gapname.Parse(entry).Enforcer == "", " for run and every target", "")
			title := fmt.Sprintf("Accept the gap %s%s: %s", entry, scope, c.gaps[entry][i].Detail)
			actions = append(actions, doc.action(title, nil, doc.accepting(entry)...))
		}
	}
	return actions
}

// accepting returns the edits that add an entry to accept_gaps.
func (d *document) accepting(entry string) []textEdit {
	o, quoted := d.outline(), policyfile.Quote(entry)
	insert := func(offset int, text string) textEdit { return d.edit(span{offset, offset}, text) }
	existing := o.top.attribute("accept_gaps")
	if existing == nil {
		gap := "\n"
		if !strings.HasSuffix(d.content, "\n") {
			gap += "\n"
		}
		return []textEdit{insert(len(d.content), gap+"accept_gaps = ["+quoted+"]\n")}
	}
	value := existing.value
	parsed, _ := hclsyntax.ParseExpression([]byte(d.at(value)), "", hcl.InitialPos)
	switch list := parsed.(type) {
	case *hclsyntax.LiteralValueExpr:
		return []textEdit{d.edit(value, "["+quoted+"]")} // It is null.
	case *hclsyntax.TupleConsExpr:
		if len(list.Exprs) == 0 {
			return []textEdit{insert(value.start+1, quoted)}
		}
		// In front, no entry loses the comment at the end of its line.
		first := list.Exprs[0].Range().Start
		if first.Line > 1 {
			return []textEdit{insert(value.start+1, "\n  "+quoted+",")}
		}
		return []textEdit{insert(value.end-1, separatorBefore(o, value.end-1)+quoted)}
	}
	return []textEdit{insert(value.start, "concat("), insert(value.end, ", ["+quoted+"])")}
}

// separatorBefore returns what a new last entry needs in front of it, at a list's closing bracket.
func separatorBefore(o *outline, bracket int) string {
	i := o.before(bracket)
	for o.token(i).kind == hclsyntax.TokenComment || o.token(i).kind == hclsyntax.TokenNewline {
		i--
	}
	if o.token(i).kind == hclsyntax.TokenComma {
		return " "
	}
	return ", "
}
