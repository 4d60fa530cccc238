package guard_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/cordonc/cordonc"
)

func TestPoliciesInTheManualAreClean(t *testing.T) {
	page, err := os.ReadFile("../../docs/code-guards.md")
	blocks := regexp.MustCompile("(?s)```hcl\n(.*?)```").FindAllSubmatch(page, -1)
	if len(blocks) == 0 {
		t.Fatalf("there are no examples (%v)", err)
	}
	for _, block := range blocks {
		source := cordonc.Source{Files: []string{"policy.hcl"}, ReadFile: func(string) ([]byte, error) { return block[1], nil }}
		if findings, err := cordonc.Check(t.Context(), source); err != nil || len(findings) > 0 {
			t.Errorf("%s\n%v%v", block[1], findings, err)
		}
	}
}
