package bench

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// BenchmarkOpenFiles shows what Landlock and the filter cost a command that has started.
// It reads the tree ten times, so that starting is a small part of the whole.
func BenchmarkOpenFiles(b *testing.B) {
	dir, tree := testenv.Dir(b), fileTree(b, 20_000)
	writeTo(b, dir, "policy.hcl", fmt.Sprintf("read_only = [%q]", tree))
	policy, command := filepath.Join(dir, "policy.hcl"), []string{"grep", "-rc", "text"}
	for range 10 {
		command = append(command, tree)
	}
	race(b, dir, sandboxed(b, "cordonc", policy, command...), rawBwrap(b, policy, command...))
}
