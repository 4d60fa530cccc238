package diag

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func awkward() List {
	file := &File{Name: "my dir/a,b:c.hcl", Text: []byte("é = \"x\"\nnext\n")}
	return List{
		{
			Level: Note, Code: "a-rule", Message: "100% [a](b)\n::error::planted", At: file.Span(5, 8), Hint: "mend it",
			Related: []Related{{"also here", file.Span(9, 13)}},
		},
		Errorf(Range{}, "no {0} place"),
	}
}

func decoded(t *testing.T, text []byte) (value any) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestJSON(t *testing.T) {
	want := `[{"level": "note", "rule": "a-rule", "message": "100% [a](b)\n::error::planted", "hint": "mend it",
		"file": "my dir/a,b:c.hcl", "line": 1, "column": 5, "end_line": 1, "end_column": 8,
		"related": [{"message": "also here", "file": "my dir/a,b:c.hcl", "line": 2, "column": 1, "end_line": 2, "end_column": 5}]},
		{"level": "error", "message": "no {0} place"}]`
	if diff := cmp.Diff(decoded(t, []byte(want)), decoded(t, awkward().JSON())); diff != "" {
		t.Error(diff)
	}
}
