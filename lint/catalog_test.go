package lint

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// The rules go through every stage of the compiler here, which they skip at run time.
func TestCatalog(t *testing.T) {
	rules, err := loadRuleDirs([]string{"rules"})
	if err != nil {
		t.Fatal(err)
	}
	want, err := json.MarshalIndent(rules, "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	want = append(want, '\n')
	if os.Getenv("UPDATE_GOLDEN") != "" {
		if err := os.WriteFile("catalog.json", want, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(want), string(catalog)); diff != "" {
		t.Errorf("catalog.json is stale; run go generate ./lint\n%s", diff)
	}
}
