package lsp

import (
	"sort"
	"strings"
	"unicode/utf16"

	"github.com/cordonc/cordonc/diag"
)

const byteOrderMark = "\uFEFF"

// text is a file as the loader sees it, with LF and no byte-order mark, so that the offsets of both agree.
type text struct {
	content    string
	lineStarts []int
	// marked and crlf say how the editor's copy differs.
	marked, crlf bool
}

// span is the bytes of a text from start up to end.
type span struct{ start, end int }

func spanOf(at diag.Range) span { return span{at.Start.Byte, at.End.Byte} }

func (s span) touches(offset int) bool { return s.start <= offset && offset <= s.end }

func newText(raw string) text {
	var t text
	raw, t.marked = strings.CutPrefix(raw, byteOrderMark)
	t.content, t.crlf = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(raw), strings.Contains(raw, "\r\n")
	t.lineStarts = []int{0}
	for line := range strings.Lines(t.content) {
		if strings.HasSuffix(line, "\n") {
			t.lineStarts = append(t.lineStarts, t.lineStarts[len(t.lineStarts)-1]+len(line))
		}
	}
	return t
}

// replaced returns the text after one of the editor's changes.
func (t text) replaced(r textRange, with string) text {
	start := t.offset(r.Start)
	changed := newText(t.content[:start] + with + t.content[max(start, t.offset(r.End)):])
	changed.crlf = changed.crlf || t.crlf
	changed.marked = changed.marked || t.marked && (r.Start != position{} || r.End == position{})
	return changed
}

func (t text) at(s span) string { return t.content[s.start:s.end] }

// line returns a line without its end.
func (t text) line(number int) span {
	if number+1 < len(t.lineStarts) {
		return span{t.lineStarts[number], t.lineStarts[number+1] - 1}
	}
	return span{t.lineStarts[number], len(t.content)}
}

func (t text) firstColumn(line int) int {
	if t.marked && line == 0 {
		return 1
	}
	return 0
}

// offset takes a position beyond its line, or beyond the text, to mean the end of that.
func (t text) offset(p position) int {
	if p.Line < 0 {
		return 0
	} else if p.Line >= len(t.lineStarts) {
		return len(t.content)
	}
	line, column := t.line(p.Line), t.firstColumn(p.Line)
	for i, r := range t.at(line) {
		if column += utf16.RuneLen(r); column > p.Character {
			return line.start + i
		}
	}
	return line.end
}

func (t text) position(offset int) position {
	offset = min(offset, len(t.content))
	line := sort.SearchInts(t.lineStarts, offset+1) - 1
	p := position{line, t.firstColumn(line)}
	for _, r := range t.content[t.lineStarts[line]:offset] {
		p.Character += utf16.RuneLen(r)
	}
	return p
}

func (t text) rangeOf(s span) textRange { return textRange{t.position(s.start), t.position(s.end)} }

func (t text) edit(s span, with string) textEdit {
	if t.crlf {
		with = strings.ReplaceAll(with, "\n", "\r\n")
	}
	return textEdit{t.rangeOf(s), with}
}

// editsTo returns at most one edit. It leaves out the lines at either end that stay, so that the cursor and marks do.
func (t text) editsTo(wanted string) []textEdit {
	old := t.content
	if old == wanted {
		return []textEdit{}
	}
	head, tail, shorter := 0, 0, min(len(old), len(wanted))
	for i := 0; i < shorter && old[i] == wanted[i]; i++ {
		if old[i] == '\n' {
			head = i + 1
		}
	}
	for i := 1; i <= shorter-head && old[len(old)-i] == wanted[len(wanted)-i]; i++ {
		if old[len(old)-i] == '\n' {
			tail = i - 1
		}
	}
	return []textEdit{t.edit(span{head, len(old) - tail}, wanted[head:len(wanted)-tail])}
}
