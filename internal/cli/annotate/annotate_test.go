package annotate

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc/diag"
)

func awkward() diag.List {
	file := &diag.File{Name: "my dir/a,b:c.hcl", Text: []byte("é = \"x\"\nnext\n")}
	return diag.List{
		{
			Level: diag.Note, Code: "a-rule", Message: "100% [a](b)\n::error::planted", At: file.Span(5, 8), Hint: "mend it",
			Related: []diag.Related{{Message: "also here", At: file.Span(9, 13)}},
		},
		diag.Errorf(diag.Range{}, "no {0} place"),
	}
}

func decoded(t *testing.T, text []byte) (value any) {
	t.Helper()
	if err := json.Unmarshal(text, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func TestSARIF(t *testing.T) {
	want := `{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [{
		"tool": {"driver": {"name": "cordonc", "version": "1", "rules": [
			{"id": "a-rule", "shortDescription": {"text": "A rule."}},
			{"id": "invalid-policy", "shortDescription": {"text": "invalid-policy"}}]}},
		"invocations": [{"executionSuccessful": true}], "columnKind": "unicodeCodePoints",
		"results": [{
			"ruleId": "a-rule", "ruleIndex": 0, "level": "note",
			"message": {"text": "100% \\[a\\](b)\\\\n::error::planted\nhint: mend it"},
			"locations": [{"physicalLocation": {"artifactLocation": {"uri": "my%20dir/a,b:c.hcl"},
				"region": {"startLine": 1, "startColumn": 5, "endLine": 1, "endColumn": 8}}}],
			"relatedLocations": [{"id": 1, "message": {"text": "also here"}, "physicalLocation": {
				"artifactLocation": {"uri": "my%20dir/a,b:c.hcl"},
				"region": {"startLine": 2, "startColumn": 1, "endLine": 2, "endColumn": 5}}}]
		}, {"ruleId": "invalid-policy", "ruleIndex": 1, "level": "error", "message": {"text": "no {{0}} place"}}]}]}`
	got := SARIF(awkward(), Tool{Version: "1", Summaries: map[string]string{"a-rule": "A rule."}})
	if diff := cmp.Diff(decoded(t, []byte(want)), decoded(t, got)); diff != "" {
		t.Error(diff)
	}
	// To SARIF, null results mean that the tool did not run.
	if clean := string(SARIF(nil, Tool{})); !strings.Contains(clean, `"results": []`) {
		t.Errorf("a clean run must have an empty list of results:\n%s", clean)
	}
}

func TestGitHub(t *testing.T) {
	want := `::notice file=my dir/a%2Cb%3Ac.hcl,line=1,endLine=1,col=5,endColumn=8,title=a-rule::` +
		`100%25 [a](b)\n::error::planted%0Ahint: mend it%0Amy dir/a,b:c.hcl:2:1: also here` + "\n" +
		"::error title=invalid-policy::no {0} place\n"
	if diff := cmp.Diff(want, string(GitHub(awkward()))); diff != "" {
		t.Error(diff)
	}
}
