package lsp

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/git/remote"
)

// document is a file that is open in the editor.
type document struct {
	text
	uri     documentURI
	version int
	// path is as the editor names it, and real has its links resolved.
	path, real string
	// parsed is nil until it is needed.
	parsed *outline
	// recognized stays true once the text has shown itself to be a policy, through whatever is typed next.
	recognized bool

	editor *cordonc.Editor
	// fromMemory is true if the last check reused what editor had read, and so may have missed a change on the disk.
	fromMemory bool
	// checked is nil unless the document is a policy, and out of date if stale is set.
	checked *checked
	stale   bool
	// shown was last published. If unanswered is set, diagnostics are sent even if they are the same.
	shown      []diagnostic
	unanswered bool
}

func (d *document) outline() *outline {
	if d.parsed == nil {
		d.parsed = newOutline(d.content)
	}
	return d.parsed
}

// realPath also serves for a file that has yet to be saved.
func realPath(path string) string {
	return paths.RealAbs(filepath.Join(paths.Real(filepath.Dir(path)), filepath.Base(path)))
}

func (s *server) add(uri documentURI) {
	if path := uri.path(); path != "" {
		s.documents[uri] = &document{uri: uri, path: path, real: realPath(path), text: newText("")}
	}
}

func (s *server) didOpen(doc *document, params documentParams) {
	doc.text, doc.version = newText(params.TextDocument.Text), params.TextDocument.Version
	s.forgetDisk()
}

func (s *server) didChange(doc *document, params documentParams) {
	for _, change := range params.ContentChanges {
		if change.Range == nil {
			doc.text = newText(change.Text)
		} else {
			doc.text = doc.replaced(*change.Range, change.Text)
		}
	}
	doc.version, doc.parsed, doc.stale, doc.unanswered, s.unpublished = params.TextDocument.Version, nil, true, true, true
	for _, user := range s.usersOf(doc) {
		user.stale, user.unanswered = true, true
	}
}

func (s *server) didClose(doc *document, _ documentParams) {
	delete(s.documents, doc.uri)
	doc.unanswered = true
	s.publish(doc, nil)
	s.forgetDisk()
}

func (d *document) forget() { d.editor, d.fromMemory, d.stale = nil, false, true }

// forgetDisk has every policy checked afresh, with its settings and rules.
func (s *server) forgetDisk() {
	for _, doc := range s.documents {
		doc.forget()
		doc.unanswered = true
	}
	s.unpublished = true
}

// unsaved returns the text of every open file.
func (s *server) unsaved() map[string][]byte {
	texts := map[string][]byte{}
	for _, doc := range s.documents {
		texts[doc.real] = []byte(doc.content)
	}
	return texts
}

// isCopy reports whether the document is a preset or a vendored module, which has no meaning where it lies.
func (s *server) isCopy(doc *document) bool {
	return s.presets.contains(doc.real) || slices.Contains(strings.Split(filepath.ToSlash(doc.path), "/"), remote.ModulesDir)
}

func (d *document) file() *diag.File { return &diag.File{Name: d.path, Text: []byte(d.content)} }
