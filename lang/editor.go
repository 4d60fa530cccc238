package lang

import (
	"path/filepath"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// unsaved returns the text of a file that is open in an editor.
func (l *Loader) unsaved(located string) (text []byte, open bool) {
	if l.Unsaved == nil {
		return nil, false
	}
	text, open = l.Unsaved[paths.Real(located)]
	return text, open
}

// FindModule returns where the module lies that a use block of the file at an absolute path names, or ""
// if it cannot be read. For a shared module that is its vendored copy. The text is nil if it must not be quoted.
func (l *Loader) FindModule(user, label string) (path string, text []byte) {
	s := &scope{load: &load{Loader: l}, src: &source{File: &diag.File{Name: user}, localDir: filepath.Dir(l.locate("", user).located)}}
	module, err := s.openModule(label, diag.Range{})
	switch {
	case err != nil:
		return "", nil
	case module.shared != nil:
		return module.shared.copy, module.Text
	}
	_, path, _ = s.findFile(label) // It has just been found.
	if l.withheldHint(module.Name) != "" {
		return path, nil
	}
	return path, module.Text
}
