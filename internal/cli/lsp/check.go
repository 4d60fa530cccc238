package lsp

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/diag"
)

// checked is the outcome of checking one open policy.
type checked struct {
	*cordonc.Draft
	// reads has the real paths of the policy and its modules.
	reads map[string]bool
	// realPaths and gaps are filled as they are needed.
	realPaths map[string]string
	gaps      map[string]diag.List
}

// fileOf returns the real path of a place's file, or "" if it is in none of the user's.
func (c *checked) fileOf(at diag.Range) string {
	if !at.IsFile() {
		return ""
	}
	if _, known := c.realPaths[at.Filename()]; !known {
		c.realPaths[at.Filename()] = realPath(at.Filename())
	}
	return c.realPaths[at.Filename()]
}

func (s *server) inOrder() []*document {
	return slices.SortedFunc(maps.Values(s.documents), func(a, b *document) int { return cmp.Compare(a.uri, b.uri) })
}

// checkStale brings every policy's outcome up to date. It gives up between two if interrupted, which may be nil, says so.
func (s *server) checkStale(interrupted func() bool) {
	for _, doc := range s.inOrder() {
		if interrupted != nil && interrupted() {
			return
		} else if doc.stale {
			doc.stale, doc.checked = false, nil
			s.logPanics(func() { s.check(doc) })
		}
	}
}

func (s *server) check(doc *document) {
	if !s.isPolicy(doc) || s.isCopy(doc) {
		return
	}
	c := &checked{reads: map[string]bool{}, realPaths: map[string]string{}}
	var err error
	if doc.editor == nil {
		doc.editor, err = cordonc.NewEditor(doc.path)
	} else {
		doc.fromMemory = true
	}
	if err != nil {
		doc.editor, c.Draft = nil, &cordonc.Draft{Findings: diag.List{diag.Errorf(diag.Range{}, "%v", err)}}
	} else {
		c.Draft = doc.editor.Check(s.ctx, s.unsaved())
	}
	for _, file := range c.Files {
		c.reads[c.fileOf(diag.Range{File: file})] = true
	}
	doc.checked = c
}

// recheck reads the disk again for each policy whose last check reused earlier reads, and sends the diagnostics that differ.
func (s *server) recheck(interrupted func() bool) {
	for _, doc := range s.documents {
		if doc.fromMemory {
			doc.forget()
		}
	}
	s.checkAndPublish(interrupted)
}

// usersOf returns the other open policies that had the document as a module when they were last checked.
func (s *server) usersOf(doc *document) []*document {
	return slices.DeleteFunc(s.inOrder(), func(user *document) bool {
		return user.real == doc.real || user.checked == nil || !user.checked.reads[doc.real]
	})
}

// rootsOf returns the policies whose outcome is shown in a document. A module is checked as part of
// those that use it, since on its own it lacks their grants and the values of its variables.
func (s *server) rootsOf(doc *document) []*document {
	outermost := slices.DeleteFunc(s.usersOf(doc), func(user *document) bool { return len(s.usersOf(user)) > 0 })
	if len(outermost) == 0 && doc.checked != nil {
		return []*document{doc}
	}
	return outermost
}
