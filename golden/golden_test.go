package golden_test

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cordonc/cordonc/compile"
	"github.com/cordonc/cordonc/golden"
	"github.com/cordonc/cordonc/internal/testenv"
)

// TestCases compares cases/golden with what the policies compile to. "make golden" rewrites it.
func TestCases(t *testing.T) {
	policies, _ := filepath.Glob("cases/*.cordon.*")
	if len(policies) < 15 {
		t.Fatalf("found only %d cases", len(policies))
	}
	files, err := golden.Orphans(filepath.Join("cases", golden.DirName))
	if err != nil {
		t.Fatal(err)
	}
	for _, policy := range policies {
		own, err := golden.Compare(t.Context(), policy, compile.Targets())
		if err != nil {
			t.Errorf("%s: %v", policy, err)
		}
		files = append(files, own...)
	}
	for _, file := range files {
		if testenv.Updating() {
			if err := file.Update(); err != nil {
				t.Error(err)
			}
		} else if file.Status != golden.Current {
			t.Errorf("%s is %s (-stored +built):\n%s", file.Path, file.Status, cmp.Diff(file.Stored, file.Built))
		}
	}
}
