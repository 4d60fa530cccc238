package cordonc_test

import (
	"context"
	"runtime"
	"slices"
	"testing"

	"github.com/cordonc/cordonc"
)

// A run writes no file, so it takes what a build refuses.
func TestRunTakesTheCallersValue(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no run")
	}
	t.Setenv("TOKEN", "dummy")
	resolved, warnings, err := cordonc.Prepare(context.Background(), inMemory(t, `env = { GH = env("TOKEN") }`), []string{"true"})
	if err != nil || len(warnings) > 0 {
		t.Fatal(err, warnings)
	}
	if values := resolved.Environment.Values(nil); !slices.Contains(values, "GH=dummy") {
		t.Errorf("the command gets %q", values)
	}
}
