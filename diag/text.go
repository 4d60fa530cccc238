package diag

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cordonc/cordonc/internal/base/escape"
)

// Style says whether text may carry terminal colours.
type Style bool

// The styles of text output.
const (
	Plain    Style = false
	Coloured Style = true
)

// excerptMargin is how many bytes of a long line are shown on each side of a range's start.
const excerptMargin = 100

// Paint gives text the colour of a level.
func (s Style) Paint(level Level, text string) string {
	if s == Plain {
		return text
	}
	return "\x1b[1;" + [...]string{Note: "36", Warning: "33", Error: "31"}[level] + "m" + text + "\x1b[0m"
}

// Text renders the list for people, each diagnostic with an underlined excerpt.
func (l List) Text(style Style) string {
	var out strings.Builder
	for _, d := range l {
		d = d.Masked()
		if d.At.File != nil {
			fmt.Fprintf(&out, "%s: ", d.At)
		}
		fmt.Fprintf(&out, "%s: %s", style.Paint(d.Level, d.Level.String()), escape.Printable(d.Message))
		if d.Code != "" {
			fmt.Fprintf(&out, " [%s]", escape.Printable(d.Code))
		}
		out.WriteByte('\n')
		writeExcerpt(&out, d.At, d.Level, style)
		for _, related := range d.Related {
			fmt.Fprintf(&out, "  %s: %s\n", related.At, escape.Printable(related.Message))
			writeExcerpt(&out, related.At, Note, style)
		}
		if d.Detail != "" {
			fmt.Fprintf(&out, "  note: %s\n", escape.Printable(d.Detail))
		}
		if d.Hint != "" {
			fmt.Fprintf(&out, "  hint: %s\n", escape.Printable(d.Hint))
		}
	}
	return out.String()
}

// Excerpt returns the place's line with the range underlined, as a diagnostic shows it.
func (r Range) Excerpt(style Style) string {
	var out strings.Builder
	writeExcerpt(&out, r, Note, style)
	return out.String()
}

func writeExcerpt(out *strings.Builder, at Range, level Level, style Style) {
	if at.File == nil {
		return
	}
	line, lineStart := at.File.line(at.Start.Line)
	if len(line) == 0 {
		return
	}
	start := min(max(at.Start.Byte-lineStart, 0), len(line))
	from, to := runeStart(line, start-excerptMargin), runeStart(line, start+excerptMargin)
	end := min(max(at.End.Byte-lineStart, start), to)

	show := func(part []byte) string { return escape.Printable(strings.ReplaceAll(string(part), "\t", "  ")) }
	before, marked, after := show(line[from:start]), show(line[start:end]), show(line[end:to])
	if from > 0 {
		before = "..." + before
	}
	if to < len(line) {
		after += "..."
	}
	number := strconv.Itoa(at.Start.Line)
	fmt.Fprintf(out, "  %s | %s%s%s\n", number, before, marked, after)
	fmt.Fprintf(out, "  %*s | %*s%s\n", len(number), "", columns(before), "",
		style.Paint(level, strings.Repeat("^", max(columns(marked), 1))))
}

// runeStart clamps offset to text and moves it back to the start of a character.
func runeStart(text []byte, offset int) int {
	offset = min(max(offset, 0), len(text))
	// In a binary file no start may be near.
	for least := max(offset-utf8.UTFMax, 0); offset > least && offset < len(text) && !utf8.RuneStart(text[offset]); {
		offset--
	}
	return offset
}

// columns returns how many terminal cells text takes.
func columns(text string) (cells int) {
	for _, r := range text {
		switch {
		case unicode.In(r, unicode.Han, unicode.Hangul, unicode.Hiragana, unicode.Katakana):
			cells += 2
		case !unicode.Is(unicode.Mn, r):
			cells++
		}
	}
	return cells
}
