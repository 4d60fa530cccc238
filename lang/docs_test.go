package lang

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/diag"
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
func TestManualExamples(t *testing.T) {
	files, printed := map[string]string{}, ""
	for _, block := range regexp.MustCompile("(?s)```(\\w+)\n(.*?)```").FindAllStringSubmatch(manual(t), -1) {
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

func TestManualNamesTheWholeLanguage(t *testing.T) {
	text, language := manual(t), newLanguage()
	for _, name := range language.names() {
		if !strings.Contains(text, "`"+name+"`") {
			t.Errorf("%s is missing", name)
		}
	}
	for name := range language.functions {
		if !strings.Contains(text, "`"+name+"(") {
			t.Errorf("%s() is missing", name)
		}
	}
}
