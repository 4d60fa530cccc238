package lang

import (
	"embed"
	"strings"

	"github.com/cordonc/cordonc/diag"
)

//go:embed presets/*.hcl
var presetFiles embed.FS

// Preset is a module that is built in.
type Preset struct {
	Name string
	// Summary is the comment on its first line.
	Summary string
	Text    []byte
}

// Presets returns the presets, sorted by name.
func Presets() (presets []Preset) {
	entries, _ := presetFiles.ReadDir("presets") // Embedded files cannot fail to read.
	for _, entry := range entries {
		text, _ := presetFiles.ReadFile("presets/" + entry.Name())
		first, _, _ := strings.Cut(string(text), "\n")
		presets = append(presets, Preset{Name: strings.TrimSuffix(entry.Name(), ".hcl"), Summary: strings.TrimPrefix(first, "# "), Text: text})
	}
	return presets
}

// preset parses the named preset, once, or reports that there is none.
func (ld *load) preset(name string, at diag.Range) *source {
	label := "preset:" + name
	if src := ld.sources[label]; src != nil {
		return src
	}
	text, err := presetFiles.ReadFile("presets/" + name + ".hcl")
	if err != nil {
		var names []string
		for _, preset := range Presets() {
			names = append(names, preset.Name)
		}
		problem := diag.Errorf(at, "there is no preset named %q", name)
		problem.Detail = `a module is named by its path, such as "./base.hcl"`
		ld.suggest(problem, name, names)
		return nil
	}
	src := &source{preset: true}
	src.File, _ = Decode(label, text)
	src.body, src.problems = parseTrusted(src.File)
	ld.sources[label] = src
	return src
}
