package lsp

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/lang"
)

// module is a file in which names are declared: a document, or what one uses.
type module struct {
	text
	top *item
	// A preset has no path.
	path   string
	preset *lang.Preset
}

func (d *document) module() *module { return &module{text: d.text, top: d.outline().top, path: d.path} }

func newModule(content []byte) *module {
	t := newText(string(content))
	return &module{text: t, top: newOutline(t.content).top}
}

func (s *server) newLoader() *lang.Loader {
	local, _ := host.Local() // Without a home directory, only modules under ~ are not found.
	return lang.NewLoader(lang.Options{Host: local, Unsaved: s.unsaved()})
}

// used returns what the label of a use block in a file names, or nil. A file that must not be quoted seems empty.
func (s *server) used(user, label string) *module {
	if !lang.IsModuleName(label) {
		presets := lang.Presets()
		i := slices.IndexFunc(presets, func(p lang.Preset) bool { return p.Name == label })
		if i < 0 {
			return nil
		}
		m := newModule(presets[i].Text)
		m.preset = &presets[i]
		return m
	}
	path, content := s.newLoader().FindModule(user, label)
	if path == "" {
		return nil
	} else if open := s.documentAt(realPath(path)); open != nil {
		return open.module()
	}
	m := newModule(content)
	m.path = path
	return m
}

// useLeadingTo returns the label of the first use block that brings a file in, through any other modules.
func (s *server) useLeadingTo(doc *document, file string) span {
	seen := map[string]bool{doc.real: true}
	var search func(user *module) span
	search = func(user *module) span {
		for _, use := range user.top.blocks("use") {
			if !lang.IsModuleName(use.label) {
				continue
			}
			if m := s.used(user.path, use.label); m != nil && !seen[realPath(m.path)] {
				if seen[realPath(m.path)] = true; realPath(m.path) == file || search(m) != (span{}) {
					return use.labelAt
				}
			}
		}
		return span{}
	}
	return search(doc.module())
}

// presetFiles contains copies of presets, since an editor can go only to a file. They lie in a private temporary directory.
type presetFiles struct{ dir string }

func (p *presetFiles) path(preset *lang.Preset) (string, error) {
	if p.dir == "" {
		dir, err := os.MkdirTemp("", "cordonc-presets-")
		if err != nil {
			return "", err
		}
		p.dir = paths.RealAbs(dir)
	}
	path := filepath.Join(p.dir, preset.Name+".hcl")
	if _, err := os.Lstat(path); err == nil {
		return path, nil
	}
	return path, os.WriteFile(path, preset.Text, 0o444)
}

func (p *presetFiles) contains(realPath string) bool {
	return p.dir != "" && filepath.Dir(realPath) == p.dir
}

func (p *presetFiles) remove() {
	if p.dir != "" {
		_ = os.RemoveAll(p.dir) // There is nobody left to tell.
	}
}
