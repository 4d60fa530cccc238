package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

const supervisedFiles = 20_000

func policyFile(b *testing.B, format string, args ...any) string {
	dir := testenv.Dir(b)
	writeTo(b, dir, "policy.hcl", fmt.Sprintf(format, args...))
	return filepath.Join(dir, "policy.hcl")
}

func askingAbout(b *testing.B, tree string) string {
	return policyFile(b, "ask {\nwithin = [%q]\npath {\nmatch = %q\nread = \"allow\"\n}\n}", tree, regexp.QuoteMeta(tree)+".*")
}

// BenchmarkAskGrep reads a tree that a path block allows.
func BenchmarkAskGrep(b *testing.B) {
	tree := fileTree(b, supervisedFiles)
	grep := []string{"grep", "-rc", "text", tree}
	race(b, tree, sandboxed(b, "ask", askingAbout(b, tree), grep...), contender{name: "native", args: grep})
}

// BenchmarkAskGrepGranted has it look at every open, and leave it to the kernel.
func BenchmarkAskGrepGranted(b *testing.B) {
	tree := fileTree(b, supervisedFiles)
	grep := []string{"grep", "-rc", "text", tree}
	policy := policyFile(b, "read_only = [%q]\nask { within = [\".\"] }", tree)
	race(b, tree, sandboxed(b, "ask", policy, grep...), contender{name: "native", args: grep})
}

func BenchmarkDeniedNamesGrep(b *testing.B) {
	tree := fileTree(b, supervisedFiles)
	grep := []string{"grep", "-rc", "text", tree}
	race(b, tree,
		sandboxed(b, "supervised", policyFile(b, "read_write = [%q]\ndeny = [%q]", tree, tree+"/.env"), grep...),
		sandboxed(b, "plain", policyFile(b, "read_write = [%q]", tree), grep...))
}

// BenchmarkDeniedPatternGrep also pays for searching the tree, and then watching it.
func BenchmarkDeniedPatternGrep(b *testing.B) {
	tree := fileTree(b, supervisedFiles)
	grep := []string{"grep", "-rc", "text", tree}
	race(b, tree,
		sandboxed(b, "supervised", policyFile(b, "read_write = [%q]\ndeny = [\"**/.env\"]", tree), grep...),
		sandboxed(b, "plain", policyFile(b, "read_write = [%q]", tree), grep...))
}

// BenchmarkDeniedNamesUnpack gives each run an empty directory, and leaves removing them out of the time.
func BenchmarkDeniedNamesUnpack(b *testing.B) {
	archive := filepath.Join(testenv.Dir(b), "files.tar")
	if err := exec.Command("tar", "-cf", archive, "-C", fileTree(b, supervisedFiles), ".").Run(); err != nil {
		b.Fatal(err)
	}
	unpack := func(name string, flags ...string) contender {
		script := `dir=$(mktemp -dp "$0"); archive=$1; shift; exec "$@" --rw "$dir" --ro "$archive" -- tar -xf "$archive" -C "$dir"`
		return contender{name: name, args: append([]string{"sh", "-c", script, testenv.Dir(b), archive, binary(b), "run"}, flags...)}
	}
	race(b, "/", unpack("supervised", policyFile(b, `deny = ["**/.env"]`)), unpack("plain"))
}

// BenchmarkSupervisorMemory reports the runner's peak memory after few calls and after a million.
func BenchmarkSupervisorMemory(b *testing.B) {
	tree := fileTree(b, supervisedFiles)
	for _, rounds := range []int{5, 50} {
		b.Run(fmt.Sprint(rounds*supervisedFiles, "-opens"), func(b *testing.B) {
			script := fmt.Sprintf("for i in $(seq %d); do grep -rc text %s; done", rounds, tree)
			race(b, tree, sandboxed(b, "ask", askingAbout(b, tree), "sh", "-c", script))
		})
	}
}
