package bench

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

const supervisedFiles = 20_000

func tinyTree(b *testing.B) string { return fileTree(b, supervisedFiles) }

// sourceTree is laid out as tinyTree, and filled with the sources of Go's standard library and compiler, over and over.
func sourceTree(b *testing.B) string {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		b.Fatal(err)
	}
	sources := os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))
	var names []string
	err = fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && strings.HasSuffix(name, ".go") {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	return filledTree(b, "sources", supervisedFiles, func(i int) string {
		text, err := fs.ReadFile(sources, names[i%len(names)])
		if err != nil {
			b.Fatal(err)
		}
		return string(text)
	})
}

// withFiles returns a project that has a tree as its directory "files".
func withFiles(b *testing.B, tree string) project {
	return newProject(b, testenv.Dir(b), "cp -al "+tree+" files")
}

// overTrees runs a benchmark twice. The supervisor's cost is by the file, so tiny files are its worst case.
func overTrees(b *testing.B, run func(b *testing.B, tree string)) {
	b.Run("source", func(b *testing.B) { run(b, sourceTree(b)) })
	b.Run("tiny", func(b *testing.B) { run(b, tinyTree(b)) })
}

// edit changes the project's policy.
func (p project) edit(b *testing.B, old, changed string) {
	b.Helper()
	text, err := os.ReadFile(filepath.Join(p.dir, "policy.hcl"))
	if err != nil || !strings.Contains(string(text), old) {
		b.Fatalf("the policy has no %q: %v", old, err)
	}
	writeTo(b, p.dir, "policy.hcl", strings.Replace(string(text), old, changed, 1))
}

// BenchmarkSupervisedOpen reports the least time of one open and close, with and without the supervisor.
func BenchmarkSupervisedOpen(b *testing.B) {
	const script = `
import os, time
start = time.perf_counter()
for _ in range(20000):
    os.close(os.open("file", os.O_RDONLY))
print((time.perf_counter() - start) / 20000 * 1e6)`
	p, python := newProject(b, testenv.Dir(b), "touch file"), []string{testenv.Tool(b, "/usr/bin/python3"), "-ISc", script}
	contenders, least := []contender{p.sandboxed(b, python...), p.native(python...)}, []float64{math.Inf(1), math.Inf(1)}
	for b.Loop() {
		for i, c := range contenders {
			micros, err := strconv.ParseFloat(strings.TrimSpace(p.output(b, c)), 64)
			if err != nil {
				b.Fatal(err)
			}
			least[i] = min(least[i], micros)
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, c := range contenders {
		b.ReportMetric(least[i], c.name+"-µs")
	}
}

func BenchmarkSupervisedGrep(b *testing.B) {
	overTrees(b, func(b *testing.B, tree string) { withFiles(b, tree).race(b, "grep", "-rc", "text", "files") })
}

// BenchmarkSupervisedRipgrep opens files from a thread on each processor.
func BenchmarkSupervisedRipgrep(b *testing.B) {
	testenv.Tool(b, "rg")
	overTrees(b, func(b *testing.B, tree string) { withFiles(b, tree).race(b, "rg", "-c", "text", "files") })
}

// BenchmarkSupervisedAsk reads a tree outside the project, which a path block allows.
func BenchmarkSupervisedAsk(b *testing.B) {
	overTrees(b, func(b *testing.B, tree string) {
		p := newProject(b, testenv.Dir(b), "")
		p.edit(b, "expect ", fmt.Sprintf("ask {\nwithin = [%q]\npath {\nmatch = %q\nread = \"allow\"\n}\n}\nexpect ", tree, regexp.QuoteMeta(tree)+".*"))
		p.race(b, "grep", "-rc", "text", tree)
	})
}

// BenchmarkSupervisedWritesOnly has the two policies that leave reads to the kernel.
// It reads the tree ten times, so that starting is a small part of the whole.
func BenchmarkSupervisedWritesOnly(b *testing.B) {
	for _, change := range []struct{ name, old, changed string }{
		{"deny_write", "use \"git\" {}\nuse \"secrets\" {}", `deny_write = ["**/.git", "**/.env*"]`},
		{"late-match", "accept_gaps = [", `accept_gaps = ["run:late-match", `},
	} {
		b.Run(change.name, func(b *testing.B) {
			p, grep := withFiles(b, tinyTree(b)), append([]string{"grep", "-rc", "text"}, slices.Repeat([]string{"files"}, 10)...)
			p.edit(b, change.old, change.changed)
			// Without --as-pid-1, bwrap does not count the processor time of its command.
			bare := p.native(append([]string{"bwrap", "--as-pid-1", "--unshare-all", "--ro-bind", "/", "/"}, grep...)...)
			bare.name = "bwrap"
			race(b, p.dir, p.sandboxed(b, grep...), bare)
		})
	}
}

// BenchmarkSupervisedUnpack gives each run an empty directory, and leaves removing them out of the time.
func BenchmarkSupervisedUnpack(b *testing.B) {
	unpack := func(b *testing.B, tree, options string) {
		p := newProject(b, testenv.Dir(b), "tar -cf files.tar -C "+tree+" .")
		p.race(b, "sh", "-c", `exec tar -xf files.tar -C "$(mktemp -dp .)" `+options)
	}
	// These are tar's defaults for an ordinary user. Root's make two more calls for each file.
	overTrees(b, func(b *testing.B, tree string) { unpack(b, tree, "--no-same-owner --no-same-permissions") })
	b.Run("source-with-owners", func(b *testing.B) { unpack(b, sourceTree(b), "--same-owner --same-permissions") })
}

// BenchmarkSupervisedMemory reports the runner's peak memory over a million opens.
func BenchmarkSupervisedMemory(b *testing.B) {
	p := withFiles(b, tinyTree(b))
	race(b, p.dir, p.sandboxed(b, "sh", "-ec", fmt.Sprintf("for i in $(seq %d); do grep -rc text files; done", 1_000_000/supervisedFiles)))
}
