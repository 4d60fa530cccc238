package golden_test

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc/golden"
	"github.com/cordonc/cordonc/internal/testenv"
)

// TestCases compares cases/golden with what the policies compile to. "make golden" rewrites it.
func TestCases(t *testing.T) {
	policies, _ := filepath.Glob("cases/*.cordon.*")
	if len(policies) < 15 {
		t.Fatalf("found only %d cases", len(policies))
	}
	report := golden.Compare(t.Context(), append(policies, "cases/fleet/service.cordon.hcl"), "")
	if len(report.Problems)+len(report.Failures) > 0 {
		t.Fatal(report.Problems, report.Failures)
	}
	for _, file := range report.Files {
		if testenv.Updating() {
			if err := file.Update(); err != nil {
				t.Error(err)
			}
		} else if file.Status != golden.Current {
			t.Errorf("%s is %s (-stored +built):\n%s", file.Path, file.Status, cmp.Diff(file.Stored, file.Built))
		}
	}
}
