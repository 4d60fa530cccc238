package lint

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/spelling"
)

const ignoreMarker = "cordonc:ignore"

// ignore is a comment that silences one rule on one line.
type ignore struct {
	rule, reason string
	// line is the comment's own if code comes before it, and else the next that has any.
	line int
	at   diag.Range
	// judged is true if every finding that the comment could silence was sought.
	used, judged bool
}

type ignoreFacts struct {
	Rule     string `json:"rule"`
	Reason   string `json:"reason"`
	Known    bool   `json:"known"`
	Closest  string `json:"closest,omitzero"`
	Required bool   `json:"required"`
	Unused   bool   `json:"unused"`
	At       *place `json:"at"`
}

// ignoresIn finds the comments among a file's tokens, so that text in a string is never taken for one.
func ignoresIn(file *diag.File) (found []*ignore) {
	if !bytes.Contains(file.Text, []byte(ignoreMarker)) {
		return nil
	}
	tokens, _ := hclsyntax.LexConfig(file.Text, file.Name, hcl.InitialPos)
	lastCode, settled := 0, 0
	for _, token := range tokens {
		line := token.Range.Start.Line
		if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
			for _, waiting := range found[settled:] {
				waiting.line = line
			}
			lastCode, settled = token.Range.End.Line, len(found)
			continue
		}
		text := strings.TrimSpace(string(token.Bytes))
		words := strings.Fields(strings.Trim(text, "#/*"))
		if len(words) == 0 || words[0] != ignoreMarker {
			continue
		}
		words = append(words, "")
		comment := &ignore{
			rule: strings.TrimSuffix(words[1], ":"), reason: strings.TrimSpace(strings.Join(words[2:], " ")),
			line: line, at: file.Span(token.Range.Start.Byte, token.Range.Start.Byte+len(text)),
		}
		if found = append(found, comment); line == lastCode {
			settled = len(found)
		}
	}
	return found
}

// Ignores returns the rule that each ignore comment of a file names, at the comment.
func Ignores(file *diag.File) []diag.Name {
	return lists.Map(ignoresIn(file), func(c *ignore) diag.Name { return diag.Name{Text: c.rule, At: c.at} })
}

// silence drops the findings that comments suppress. It returns the comments of every file that it looked at.
func (l *Linter) silence(findings diag.List, subject Subject) (kept diag.List, comments []*ignore) {
	type target struct {
		file, rule string
		line       int
	}
	// A module that is used twice may be two Files of one name.
	seen, excuses := map[string]bool{}, map[target]*ignore{}
	read := func(file *diag.File, named bool) {
		if file == nil || seen[file.Name] {
			return
		}
		seen[file.Name] = true
		for _, comment := range ignoresIn(file) {
			comments = append(comments, comment)
			rule := l.rules[comment.rule]
			if rule == nil || comment.reason == "" || l.Requires(comment.rule) {
				continue
			}
			comment.judged = named && !subject.Partial && l.Level(rule) != levelOff
			// A finding about the whole file has line 0.
			excuses[target{file.Name, comment.rule, comment.line}], excuses[target{file.Name, comment.rule, 0}] = comment, comment
		}
	}
	for _, file := range subject.Files {
		read(file, true)
	}
	return slices.DeleteFunc(findings, func(d diag.Diagnostic) bool {
		read(d.At.File, false)
		comment := excuses[target{d.At.Filename(), d.Code, d.At.Start.Line}]
		if comment != nil {
			comment.used = true
		}
		return comment != nil
	}), comments
}

func (l *Linter) commentFacts(comments []*ignore, places *places) *input {
	return &input{Ignores: lists.Map(comments, func(c *ignore) ignoreFacts {
		facts := ignoreFacts{
			Rule: c.rule, Reason: c.reason, Known: l.rules[c.rule] != nil, Required: l.Requires(c.rule),
			Unused: c.judged && !c.used, At: places.of(c.at),
		}
		if !facts.Known {
			facts.Closest = spelling.Closest(c.rule, l.names)
		}
		return facts
	})}
}
