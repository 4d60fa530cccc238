package bench

import (
	"errors"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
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

// initPolicy has the protections that init writes, for a project in dir.
func initPolicy(b *testing.B, dir string) string {
	return policyFile(b, "use \"secrets\" {}\nread_write = [%q]", dir)
}

// BenchmarkSupervisedOpen reports the time of one open and close, with and without the supervisor.
func BenchmarkSupervisedOpen(b *testing.B) {
	const script = `
import os, time
start = time.perf_counter()
for _ in range(50000):
    os.close(os.open("file", os.O_RDONLY))
print((time.perf_counter() - start) / 50000 * 1e6)`
	dir := testenv.Dir(b)
	writeTo(b, dir, "file", "")
	python := []string{testenv.Tool(b, "/usr/bin/python3"), "-ISc", script}
	for _, c := range []contender{sandboxed(b, "supervised", initPolicy(b, dir), python...), {name: "native", args: python}} {
		b.Run(c.name, func(b *testing.B) {
			least := math.Inf(1)
			for b.Loop() {
				cmd := exec.Command(c.args[0], c.args[1:]...)
				cmd.Dir = dir
				output, err := cmd.Output()
				micros, parseErr := strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
				if err := errors.Join(err, parseErr); err != nil {
					b.Fatal(err)
				}
				least = min(least, micros)
			}
			b.ReportMetric(least, "µs/open")
		})
	}
}

func BenchmarkSupervisedGrep(b *testing.B) {
	tree := fileTree(b, supervisedFiles)
	grep := []string{"grep", "-rc", "text", tree}
	race(b, tree, sandboxed(b, "supervised", initPolicy(b, tree), grep...), contender{name: "native", args: grep})
}

// BenchmarkSupervisedRipgrep opens files from a thread on each processor.
func BenchmarkSupervisedRipgrep(b *testing.B) {
	tree := fileTree(b, supervisedFiles)
	rg := []string{testenv.Tool(b, "rg"), "-c", "text", tree}
	race(b, tree, sandboxed(b, "supervised", initPolicy(b, tree), rg...), contender{name: "native", args: rg})
}

// BenchmarkKernelReadsGrep has the two policies under which only writes are judged.
func BenchmarkKernelReadsGrep(b *testing.B) {
	tree := fileTree(b, supervisedFiles)
	grep := []string{"grep", "-rc", "text", tree}
	race(b, tree,
		sandboxed(b, "deny_write", policyFile(b, "read_write = [%q]\ndeny_write = [\"**/.env\"]", tree), grep...),
		sandboxed(b, "late-match", policyFile(b, "read_write = [%q]\ndeny = [\"**/.env\"]\naccept_gaps = [\"run:late-match\"]", tree), grep...),
		contender{name: "bwrap", args: append([]string{testenv.Tool(b, "bwrap"), "--unshare-all", "--ro-bind", "/", "/"}, grep...)})
}

// BenchmarkSupervisedUnpack gives each run an empty directory, and leaves removing them out of the time.
func BenchmarkSupervisedUnpack(b *testing.B) {
	dir := testenv.Dir(b)
	archive := filepath.Join(dir, "files.tar")
	if err := exec.Command("tar", "-cf", archive, "-C", fileTree(b, supervisedFiles), ".").Run(); err != nil {
		b.Fatal(err)
	}
	unpack := []string{"sh", "-c", `exec tar -xf "$0" -C "$(mktemp -dp .)"`, archive}
	race(b, dir, sandboxed(b, "supervised", initPolicy(b, dir), unpack...), contender{name: "native", args: unpack})
}

// BenchmarkSupervisorMemory reports the runner's peak memory after few calls and after a million.
func BenchmarkSupervisorMemory(b *testing.B) {
	tree := fileTree(b, supervisedFiles)
	for _, rounds := range []int{5, 50} {
		b.Run(fmt.Sprint(rounds*supervisedFiles, "-opens"), func(b *testing.B) {
			script := fmt.Sprintf("for i in $(seq %d); do grep -rc text %s; done", rounds, tree)
			race(b, tree, sandboxed(b, "supervised", initPolicy(b, tree), "sh", "-c", script))
		})
	}
}
