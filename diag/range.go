// Package diag describes places in source files and the problems found there.
//
// A [Range] points at its [File], text included, so a diagnostic can show its
// excerpt however many modules and merges its entry has passed through.
package diag

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/redact"
	"github.com/cordonc/cordonc/internal/git/remote"
)

// File is a source that ranges point into.
type File struct {
	// Name is what messages call the file: a path as the user would type it,
	// or a label such as "preset:git".
	Name string
	// Text is the content as UTF-8 with LF line ends. It may be empty.
	Text []byte
	// Mask, if set, is applied to every message that points into the file. It must be set before the file is shared.
	Mask *redact.Mask
	// UsedAt is the first place that names a preset or a shared module.
	UsedAt Range

	// isLabel is true if Text is not a file's, so that a line number would mean nothing.
	isLabel    bool
	indexOnce  sync.Once
	lineStarts []int
	// concealed is Text as excerpts show it, if that differs.
	concealed []byte
}

// Conceal makes excerpts show asterisks between two byte offsets, where a secret
// may be. It must be called before the file is shared.
func (f *File) Conceal(start, end int) {
	if f.concealed == nil {
		f.concealed = bytes.Clone(f.Text)
	}
	for i := start; i < end; i++ {
		if f.concealed[i] != '\n' {
			f.concealed[i] = '*'
		}
	}
}

// Copy returns a file with the same content, whose ranges are not equal to this one's.
func (f *File) Copy() *File {
	copied := &File{Name: f.Name, Text: f.Text, Mask: f.Mask, UsedAt: f.UsedAt, isLabel: f.isLabel, concealed: bytes.Clone(f.concealed)}
	copied.indexOnce.Do(func() { copied.lineStarts = f.lines() })
	return copied
}

// Pos is a position in a file. Lines and columns count from 1, bytes from 0.
type Pos struct {
	Line, Column, Byte int
}

// Range is a span of a file, End excluded. The zero Range has no place.
type Range struct {
	File       *File
	Start, End Pos
}

// Span returns the range between two byte offsets.
func (f *File) Span(start, end int) Range {
	return Range{File: f, Start: f.position(start), End: f.position(end)}
}

// Label returns a range that covers text, for input that has no file, such as a flag.
func Label(name, text string) Range {
	return (&File{Name: name, Text: []byte(text), isLabel: true}).Span(0, len(text))
}

const commandLine = "command line"

// Flag returns the place of a flag of the command line. The value may be empty.
func Flag(name, value string) Range {
	return Label(commandLine, strings.TrimSpace("--"+name+" "+value))
}

// IsFlag reports whether the range is on the command line.
func (r Range) IsFlag() bool { return r.Filename() == commandLine && r.File.isLabel }

func (f *File) position(offset int) Pos {
	offset = min(max(offset, 0), len(f.Text))
	starts := f.lines()
	line := sort.SearchInts(starts, offset+1)
	return Pos{Line: line, Column: utf8.RuneCount(f.Text[starts[line-1]:offset]) + 1, Byte: offset}
}

func (f *File) lines() []int {
	f.indexOnce.Do(func() {
		f.lineStarts = []int{0}
		for offset, b := range f.Text {
			if b == '\n' {
				f.lineStarts = append(f.lineStarts, offset+1)
			}
		}
	})
	return f.lineStarts
}

// line returns the text of a line, without its end, and the offset at which it starts.
func (f *File) line(number int) (text []byte, start int) {
	starts := f.lines()
	if number < 1 || number > len(starts) {
		return nil, 0
	}
	start = starts[number-1]
	if text = f.concealed; text == nil {
		text = f.Text
	}
	if number < len(starts) {
		text = text[:starts[number]-1]
	}
	return text[start:], start
}

// Filename returns the name of the range's file, or "" if it has no place.
func (r Range) Filename() string {
	if r.File == nil {
		return ""
	}
	return r.File.Name
}

// InPreset reports whether the range is in a built-in module, which the user cannot edit.
func (r Range) InPreset() bool { return r.File != nil && strings.HasPrefix(r.File.Name, "preset:") }

// OutsidePresets returns the range, or for one in a preset the use block or flag that brings it in.
func (r Range) OutsidePresets() Range {
	for r.InPreset() {
		r = r.File.UsedAt
	}
	return r
}

// inSharedModule reports whether the range is in a file of another repository, which is named by its address.
func (r Range) inSharedModule() bool { return remote.IsAddress(r.Filename()) }

// InOwnFiles returns the range, or for one in a preset or a shared module the place where the user brings that in.
func (r Range) InOwnFiles() Range {
	for r.InPreset() || r.inSharedModule() {
		r = r.File.UsedAt
	}
	return r
}

// String returns "file:line:column", less the parts that are not known.
func (r Range) String() string {
	name := escape.Printable(r.Filename())
	switch {
	case r.Start.Line == 0 || r.File != nil && r.File.isLabel:
		return name
	case r.Start.Column == 0:
		return fmt.Sprintf("%s:%d", name, r.Start.Line)
	}
	return fmt.Sprintf("%s:%d:%d", name, r.Start.Line, r.Start.Column)
}

// Brief returns the file's base name and the line. Emitted files use it, so
// that their bytes do not depend on where the policy was checked out. A preset
// has no line here, or every edit to it would change its users' goldens.
func (r Range) Brief() string {
	if r.File == nil {
		return ""
	}
	if r.File.isLabel || r.InPreset() {
		return escape.Printable(r.File.Name)
	}
	return Range{File: &File{Name: filepath.Base(remote.WithoutRef(r.File.Name))}, Start: Pos{Line: r.Start.Line}}.String()
}

// Compare orders ranges by file name, then by position.
func (r Range) Compare(other Range) int {
	return cmp.Or(
		cmp.Compare(r.Filename(), other.Filename()),
		cmp.Compare(r.Start.Line, other.Start.Line),
		cmp.Compare(r.Start.Column, other.Start.Column),
	)
}

// Name is a plain word of a policy, such as the name of a variable or a gap, and where it is written.
type Name struct {
	Text string
	At   Range
}

// IsFile reports whether the range is in a file that the user has, as opposed to a preset or a flag.
func (r Range) IsFile() bool {
	return r.Filename() != "" && !r.File.isLabel && !r.InPreset() && !r.inSharedModule()
}
