package lsp

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/docs"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/base/spelling"
	"github.com/cordonc/cordonc/internal/config"
	"github.com/cordonc/cordonc/internal/git/remote"
	"github.com/cordonc/cordonc/internal/policyfile"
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

	editor      *cordonc.Editor
	editorSince time.Time
	// checked is nil unless the document is a policy, and out of date if stale is set.
	checked *checked
	stale   bool
	// shown is true if the editor has diagnostics for it.
	shown bool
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
	doc.version, doc.parsed, doc.stale, s.unpublished = params.TextDocument.Version, nil, true, true
	for _, user := range s.usersOf(doc) {
		user.stale = true
	}
}

func (s *server) didClose(doc *document, _ documentParams) {
	delete(s.documents, doc.uri)
	s.publish(doc, nil)
	s.forgetDisk()
}

// forgetDisk has every policy checked afresh, with its settings and rules.
func (s *server) forgetDisk() {
	for _, doc := range s.documents {
		doc.editor, doc.stale = nil, true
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
	return s.presets.holds(doc.real) || slices.Contains(strings.Split(filepath.ToSlash(doc.path), "/"), remote.ModulesDir)
}

// isPolicy tells a policy from the HCL of other tools. Even the name is no proof: Vault and Nomad have their policy.hcl.
func (s *server) isPolicy(doc *document) bool {
	if doc.recognized {
		return true
	} else if !policyfile.HCL.IsExtensionOf(doc.path) || config.IsSearchedFor(doc.path) || filepath.Base(doc.path) == config.FileName {
		return false
	}
	// Packer, Terragrunt, Nomad and Docker's bake use these too.
	common := []string{"variable", "locals", "group", "env"}
	names := lists.Map(s.termsIn(""), func(term docs.Term) string { return term.Name })
	own, foreign, foreignBlocks := 0, 0, 0
	for _, item := range doc.outline().top.children {
		switch {
		case slices.Contains(common, item.name):
		case slices.Contains(names, item.name):
			own++
		case item.form != unfinished && spelling.Closest(item.name, names) == "":
			if foreign++; item.form == block {
				foreignBlocks++
			}
		}
	}
	named := policyfile.IsPolicyName(filepath.Base(doc.path))
	doc.recognized = own > foreign || named && own > 0
	return doc.recognized || named && foreignBlocks == 0
}

// isInLanguage reports whether the document is a policy, or a module in HCL that an open one uses.
func (s *server) isInLanguage(doc *document) bool {
	if s.isPolicy(doc) {
		return true
	}
	s.checkStale(nil)
	return policyfile.HCL.Reads(doc.path) && len(s.usersOf(doc)) > 0
}

func (d *document) file() *diag.File { return &diag.File{Name: d.path, Text: []byte(d.content)} }
