package bench

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// BenchmarkStartInTree times a start under the policy that init writes, against one in an empty repository.
func BenchmarkStartInTree(b *testing.B) {
	testenv.Tool(b, "bwrap")
	git := testenv.Tool(b, "git")
	started := func(b *testing.B, name, dir string) contender {
		setup := exec.Command("sh", "-ec", `"$0" init -q; echo TOKEN=dummy >.env; echo .env >.gitignore; "$1" init; "$0" add -A`, git, binary(b))
		setup.Dir = dir
		if output, err := setup.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, output)
		}
		return contender{name: name, args: []string{"env", "-C", dir, binary(b), "run", "policy.hcl", "--", "true"}}
	}
	repeated := func(format string) func(*testing.B) string {
		return func(b *testing.B) string {
			dir := testenv.Dir(b)
			for i := range 2000 {
				writeTo(b, dir, fmt.Sprintf(format, i), "")
			}
			return dir
		}
	}
	for _, tree := range []struct {
		name string
		make func(*testing.B) string
	}{
		{"files", func(b *testing.B) string { return fileTree(b, 300_000) }},
		{"matches", repeated("services/s%d/.env")},
		{"repositories", repeated("clones/c%d/.git/config")},
	} {
		b.Run(tree.name, func(b *testing.B) {
			race(b, "", started(b, "cordonc", tree.make(b)), started(b, "empty", testenv.Dir(b)))
		})
	}
}
