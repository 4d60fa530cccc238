package bench

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// BenchmarkScriptStart times the bwrap script against find over the same tree, followed by bwrap with the same mounts.
func BenchmarkScriptStart(b *testing.B) {
	tree := fileTree(b, 200_000)
	for name, denies := range map[string]string{"pattern": `deny = ["**/.env*"]`, "secrets": `use "secrets" {}`} {
		b.Run(name, func(b *testing.B) {
			dir := testenv.Dir(b)
			writeTo(b, dir, "policy.hcl", `read_only = ["`+tree+`"]`+"\n"+denies)
			policy, script := filepath.Join(dir, "policy.hcl"), filepath.Join(dir, "sandbox.sh")
			if output, err := exec.Command(binary(b), "build", policy, "--target", "bwrap", "-o", script).CombinedOutput(); err != nil {
				b.Fatalf("%v: %s", err, output)
			}
			plain := append([]string{"sh", "-c", `find "$0" -name '.env*' && exec "$@"`, tree}, rawBwrap(b, policy, "true").args...)
			race(b, dir, contender{name: "script", args: []string{script, "true"}}, contender{name: "find-bwrap", args: plain})
		})
	}
}
