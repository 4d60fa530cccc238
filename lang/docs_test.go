package lang

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/docs"
	"github.com/cordonc/cordonc/policy"
)

func manual(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../docs/language.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// TestManualExamples loads each example. One that starts with "# NAME.hcl" is a
// module for those after it, and a text block is what the one before merges to.
// TestLanguagePage in cmd/cordonc types the console blocks.
func TestManualExamples(t *testing.T) {
	files, printed := map[string]string{}, ""
	for _, block := range regexp.MustCompile("(?s)```(hcl|json|text)\n(.*?)```").FindAllStringSubmatch(manual(t), -1) {
		kind, text := block[1], block[2]
		if kind == "text" {
			if text != printed {
				t.Errorf("the manual shows\n%s\nbut merge prints\n%s", text, printed)
			}
			continue
		}
		if formatted, err := Format(&diag.File{Text: []byte(text)}); kind == "hcl" && string(formatted) != text {
			t.Errorf("not formatted (%v):\n%s", err, text)
		}
		if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, ".hcl") {
			files[strings.TrimPrefix(first, "# ")] = text
			continue
		}
		files["policy."+kind] = text
		if _, err := NewLoader(inMemory(files)).File("policy." + kind); err != nil {
			t.Error(err)
		}
		printed = outcome(t, inMemory(files), "policy."+kind)
	}
}

// TestManualNamesTheWholeLanguage holds the manual's tables, which editors show too, to what the loader takes.
func TestManualNamesTheWholeLanguage(t *testing.T) {
	var top, inner, functions []string
	for _, term := range docs.Terms() {
		switch {
		case term.Meaning == "":
			t.Errorf("%s has no meaning", term.Name)
		case term.Kind == docs.Function:
			functions = append(functions, term.Name)
		case term.In == "":
			top = append(top, term.Name)
		default:
			inner = append(inner, term.Name)
		}
	}
	same := func(what string, documented, known []string) {
		set := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
		if diff := cmp.Diff(set(known), set(documented)); diff != "" {
			t.Errorf("%s (-loader +manual):\n%s", what, diff)
		}
	}
	language := newLanguage()
	same("attributes and blocks", top, language.names())
	same("functions", functions, slices.Collect(maps.Keys(language.functions)))
	same("inside blocks", inner, namesInsideBlocks(t))
}

// namesInsideBlocks finds the names that the decoders pass to attributesOf and refuseBlocks.
func namesInsideBlocks(t *testing.T) []string {
	_, names := expectLists("")
	for _, row := range limitRows(new(policy.Limits)) {
		names = append(names, row.name)
	}
	files, _ := filepath.Glob("*.go")
	call := regexp.MustCompile(`\.(?:attributesOf|refuseBlocks)\(\w+, "([^)]+)"\)`)
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range call.FindAllStringSubmatch(string(text), -1) {
			names = append(names, strings.Split(match[1], `", "`)...)
		}
	}
	return names
}
