package spelling_test

import (
	"testing"

	"github.com/cordonc/cordonc/internal/base/spelling"
)

func TestClosest(t *testing.T) {
	known := []string{"read_only", "read_write", "allow_network", "env"}
	for name, want := range map[string]string{"read_only_paths": "read_only", "ReadOnly": "read_only", "network": "allow_network", "colour": ""} {
		if got := spelling.Closest(name, known); got != want {
			t.Errorf("closest to %s is %q, want %q", name, got, want)
		}
	}
}
