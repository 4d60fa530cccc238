package lang

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/memo"
	"github.com/cordonc/cordonc/internal/policyfile"
)

//go:embed presets/*.hcl
var presetFiles embed.FS

// parsedPresets are shared by all loaders, as evaluating changes no syntax tree.
var parsedPresets memo.Map[string, *source]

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

// Digest changes with the preset's text, apart from its comments and layout.
func (p Preset) Digest() string {
	hash := sha256.New()
	tokens, _ := hclsyntax.LexConfig(p.Text, p.Name, hcl.InitialPos)
	for _, token := range tokens {
		if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
			fmt.Fprintf(hash, "%q", token.Bytes)
		}
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// preset parses the named preset, once, or reports that there is none.
func (ld *load) preset(name string, at diag.Range) *source {
	label := "preset:" + name
	if src := ld.sources[label]; src != nil {
		return src
	}
	if !isPreset(name) {
		var names []string
		for _, preset := range Presets() {
			names = append(names, preset.Name)
		}
		problem := diag.Errorf(at, "there is no preset named %q", name)
		problem.Detail = `a module is named by its path, such as "./base.hcl"`
		ld.suggest(problem, name, names)
		return nil
	}
	parsed, _ := parsedPresets.Get(name, presetParser(name))
	src := *parsed
	src.File = parsed.Copy()
	src.UsedAt = at
	ld.sources[label] = &src
	return &src
}

func isPreset(name string) bool {
	_, err := fs.Stat(presetFiles, "presets/"+name+".hcl")
	return err == nil
}

func presetParser(name string) func() (*source, error) {
	return func() (*source, error) {
		text, _ := presetFiles.ReadFile("presets/" + name + ".hcl") // The caller has seen that it exists.
		src := &source{preset: true}
		src.File, _ = policyfile.Decode("preset:"+name, text)
		if src.body, src.problems = policyfile.ParseTrusted(src.File); src.body != nil {
			prefetchPresets(src.body)
		}
		return src, nil
	}
}

// prefetchPresets has other processors parse the presets that a body uses, while this one evaluates.
func prefetchPresets(body *hclsyntax.Body) {
	for _, name := range presetsUsedBy(body) {
		parsedPresets.Prefetch(name, presetParser(name))
	}
}

func presetsUsedBy(body *hclsyntax.Body) (names []string) {
	for _, block := range body.Blocks {
		if block.Type == "use" && len(block.Labels) == 1 && isPreset(block.Labels[0]) {
			names = append(names, block.Labels[0])
		}
	}
	return names
}
