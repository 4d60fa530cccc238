package diag_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc/diag"
)

func TestTextUnderlinesAndEscapes(t *testing.T) {
	file := &diag.File{Name: "a\x1b.hcl", Text: []byte("# first\n\tx = [\"日本\", \"\x1b[2J\"]\n")}
	late := diag.Errorf(file.Span(24, 30), "clears\nthe screen").WithHint("remove it").WithRelated(file.Span(0, 1), "here")
	early := diag.Warningf(diag.Label("command line", "--ro x"), "a flag")
	want := `a\x1b.hcl:2:13: error: clears\nthe screen
  2 |   x = ["日本", "\x1b[2J"]
    |                ^^^^^^^^^
  a\x1b.hcl:1:1: here
  1 | # first
    | ^
  hint: remove it
command line: warning: a flag
  1 | --ro x
    | ^^^^^^
`
	if diff := cmp.Diff(want, diag.List{early, late, early}.Sorted().Text(diag.Plain)); diff != "" {
		t.Error(diff)
	}
}
