package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/memo"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/git/lockfile"
	"github.com/cordonc/cordonc/internal/policyfile"
)

// Tree reads settings and rules for comparing them, each once. Its zero value reads the disk.
type Tree struct {
	// Past, if set, is read instead.
	Past *policyfile.Past
	// Vendored is where lock files and their copies are read from.
	Vendored lockfile.Files

	files memo.Map[string, *settingsFile]
}

// Snapshot holds the settings above one directory, the nearest first.
type Snapshot []*settingsFile

type settingsFile struct {
	Config
	whole diag.Range
	// text is what could be read, and invalid says that it or a rule is of no use.
	text    string
	invalid bool
	rules   []*diag.File
}

// Above returns the settings that apply in a directory, which need not exist.
func (t *Tree) Above(dir string) (all Snapshot) {
	start := paths.RealAbs(dir)
	if t.Past != nil {
		start, _ = t.Past.Locate(dir) // What has no place has no settings, and neither has "".
	}
	for at, below := start, ""; at != below; at, below = filepath.Dir(at), at {
		name := policyfile.Relative(filepath.Join(at, FileName))
		if file, _ := t.files.Get(name, func() (*settingsFile, error) { return t.settings(name), nil }); file != nil {
			all = append(all, file)
		}
	}
	return all
}

func (t *Tree) read(name string) ([]byte, error) {
	if t.Past != nil {
		return t.Past.ReadFile(name)
	}
	return policyfile.ReadRegular(name)
}

// settings returns nil if there is no such file.
func (t *Tree) settings(name string) *settingsFile {
	text, err := t.read(name)
	if paths.IsMissing(err) {
		return nil
	}
	file := &settingsFile{whole: diag.Range{File: &diag.File{Name: name}}, text: string(text)}
	file.Config, err = readConfig(name, func(string) ([]byte, error) { return text, err }, func(string) bool { return true }, t.Vendored)
	file.rules = slices.Clone(file.SharedRules)
	for _, dir := range file.RuleDirs {
		for _, name := range t.filesUnder(dir) {
			if policyfile.IsRuleName(name) {
				rule, failure := policyfile.ReadDecoded(name, t.read)
				if err = errors.Join(err, failure); failure == nil {
					file.rules = append(file.rules, rule)
				}
			}
		}
	}
	file.invalid = err != nil
	return file
}

// maxRuleDirEntries is more than lint accepts, and keeps planted settings from having the whole disk searched.
const maxRuleDirEntries = 100_000

func (t *Tree) filesUnder(dir string) (names []string) {
	if t.Past != nil {
		if located, err := t.Past.Locate(dir); err == nil && t.Past.Contains(located) {
			for _, path := range t.Past.Files(located) {
				rest, _ := filepath.Rel(located, path)
				names = append(names, filepath.Join(dir, rest))
			}
			return names
		}
	}
	// What cannot be listed counts as removed.
	_ = filepath.WalkDir(dir+string(os.PathSeparator), func(name string, _ fs.DirEntry, _ error) error {
		if names = append(names, name); len(names) > maxRuleDirEntries {
			return fs.SkipAll
		}
		return nil
	})
	return names
}

// Ceilings returns those that the settings name.
func (s Snapshot) Ceilings() (all []diag.Name) {
	for _, file := range s {
		if file.Ceiling.Text != "" {
			all = append(all, file.Ceiling)
		}
	}
	return all
}

// Nearest returns the place of the first file, if there is one.
func (s Snapshot) Nearest() diag.Range { return s.nearest().whole }

func (s Snapshot) nearest() *settingsFile {
	if len(s) == 0 {
		return &settingsFile{Config: defaults()}
	}
	return s[0]
}

// required returns where each rule is required.
func (s Snapshot) required() map[string]diag.Range {
	required := map[string]diag.Range{}
	for _, file := range s {
		for _, rule := range file.Required {
			required[rule.Text] = rule.At
		}
	}
	return required
}

// requiredRules returns the code of the settings that require any rule.
func (s Snapshot) requiredRules() (rules []*diag.File) {
	for _, file := range s {
		if len(file.Required) > 0 {
			rules = slices.Concat(rules, file.rules)
		}
	}
	return rules
}
