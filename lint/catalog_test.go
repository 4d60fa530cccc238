package lint

import (
	"encoding/json"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// The rules go through every stage of the compiler here, which they skip at run time.
func TestCatalog(t *testing.T) {
	rules, err := Options{RuleDirs: []string{"rules"}}.loadRules()
	if err != nil {
		t.Fatal(err)
	}
	want, err := json.MarshalIndent(rules, "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	testenv.Generated(t, "catalog.json", string(want)+"\n")
}
