package lsp

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/base/lists"
)

// maxDiagnostics keeps an editor from being flooded. The most serious come first.
const maxDiagnostics = 1000

// finding is a problem as one document shows it.
type finding struct {
	diag.Diagnostic
	root  *document
	where span
	// elsewhere is true if the problem lies in another file, or in none.
	elsewhere bool
}

// checkAndPublish sends nothing if a message arrives meanwhile, which may well be the next edit.
func (s *server) checkAndPublish(interrupted func() bool) {
	if s.checkStale(interrupted); interrupted() {
		s.unpublished = true
		return
	}
	s.unpublished = false
	for _, doc := range s.inOrder() {
		s.logPanics(func() {
			if len(doc.shown) > 0 || len(s.rootsOf(doc)) > 0 {
				s.publish(doc, s.findings(doc))
			}
		})
	}
}

func (s *server) publish(doc *document, findings []finding) {
	diagnostics := []diagnostic{}
	for _, f := range findings {
		diagnostics = append(diagnostics, s.diagnostic(doc, f))
	}
	if doc.unanswered || !reflect.DeepEqual(diagnostics, doc.shown) {
		doc.shown, doc.unanswered = diagnostics, false
		s.notify("textDocument/publishDiagnostics", publishParams{doc.uri, doc.version, diagnostics})
	}
}

// findings returns the problems in a document and, if it is a policy of its own, those of all that it uses.
func (s *server) findings(doc *document) (all []finding) {
	for _, root := range s.rootsOf(doc) {
		uses := map[string]span{}
		for _, d := range root.checked.Findings {
			f := finding{Diagnostic: d, root: root, where: spanOf(d.At), elsewhere: root.checked.fileOf(d.At) != doc.real}
			if f.elsewhere && root != doc {
				continue
			} else if f.elsewhere {
				f.where = s.spanLeadingTo(doc, d.At.InOwnFiles(), uses)
			}
			if f.where == (span{}) {
				f.where = doc.line(0)
			}
			all = append(all, f)
		}
	}
	all = lists.DistinctBy(all, func(f finding) string { return fmt.Sprint(f.where, f.At, f.Code, f.Message) })
	slices.SortStableFunc(all, func(a, b finding) int { return cmp.Compare(b.Level, a.Level) })
	return all[:min(len(all), maxDiagnostics)]
}

// spanLeadingTo returns the place of a policy that stands for one in any of the user's files: the label of the use block that leads there.
func (s *server) spanLeadingTo(doc *document, at diag.Range, known map[string]span) span {
	file := doc.checked.fileOf(at)
	if file == doc.real {
		return spanOf(at)
	}
	if _, done := known[file]; !done && doc.checked.reads[file] {
		known[file] = s.useLeadingTo(doc, file)
	}
	return known[file]
}

func (s *server) diagnostic(doc *document, f finding) diagnostic {
	d := diagnostic{
		Range: doc.rangeOf(f.where), Code: f.Code, Source: "cordonc",
		Severity: map[diag.Level]severity{diag.Error: severityError, diag.Warning: severityWarning, diag.Note: severityInformation}[f.Level],
	}
	lines, related := []string{f.Message, f.Detail, f.Hint}, f.Related
	if f.elsewhere && f.At.File != nil {
		lines[0] = doc.nameOf(f.At) + ": " + f.Message
		if f.At.IsFile() {
			related = append([]diag.Related{{Message: "it comes from here", At: f.At}}, related...)
		}
	}
	for _, other := range related {
		if other.At.IsFile() {
			d.Related = append(d.Related, relatedInfo{s.locate(f.root.checked, other.At), escape.Printable(other.Message)})
		} else {
			lines = append(lines, doc.nameOf(other.At)+": "+other.Message)
		}
	}
	d.Message = strings.Join(lists.Map(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), escape.Printable), "\n")
	return d
}

func (s *server) locate(c *checked, at diag.Range) location {
	file := c.fileOf(at)
	if open := s.documentAt(file); open != nil {
		return location{open.uri, open.rangeOf(spanOf(at))}
	}
	return location{uriOf(file), newText(string(at.File.Text)).rangeOf(spanOf(at))}
}

func (s *server) documentAt(realPath string) *document {
	for _, doc := range s.inOrder() {
		if doc.real == realPath {
			return doc
		}
	}
	return nil
}

// nameOf returns a place's file, as seen from the document, and its line.
func (d *document) nameOf(at diag.Range) string {
	name := at.Filename()
	if relative, err := filepath.Rel(filepath.Dir(d.path), name); err == nil {
		name = relative
	}
	if at.Start.Line == 0 {
		return name
	}
	return fmt.Sprintf("%s:%d", name, at.Start.Line)
}
