package bench

import (
	"bytes"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
)

var everyKind = flag.Bool("every-kind", false, "in BenchmarkScale, also give each command each kind of entry alone")

// sizes are the numbers of entries or files that are compared.
var sizes = [2]int{1000, 10_000}

// cost is processor time, and bytes of memory.
type cost struct {
	time   time.Duration
	memory int64
}

// growth reports what the larger input costs, and that as a multiple of the smaller one's cost.
func growth(b *testing.B, measure func(size int) cost) {
	b.Helper()
	var times [2][]time.Duration
	var memory [2]int64
	for b.Loop() {
		for size := range sizes {
			c := measure(size)
			times[size], memory[size] = append(times[size], c.time), max(memory[size], c.memory)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(times[1]).Seconds()*1000, "cpu-ms")
	b.ReportMetric(float64(memory[1])/(1<<20), "MB")
	b.ReportMetric(float64(median(times[1]))/float64(median(times[0])), "x-cpu")
	b.ReportMetric(float64(memory[1])/float64(memory[0]), "x-memory")
}

// commandGrowth measures a command in a small project and a large one. The answer may be no,
// as from diff, and a target may find the policy too large: the status is reported.
func commandGrowth(b *testing.B, dirs [2]string, command string) {
	name, _, _ := strings.Cut(strings.NewReplacer(" --target ", "-", " --base", "-base").Replace(command), " ")
	b.Run(name, func(b *testing.B) {
		program, status := binary(b), 0
		growth(b, func(size int) cost {
			var stderr bytes.Buffer
			cmd := exec.Command(program, strings.Fields(command)...)
			cmd.Dir, cmd.Stderr = dirs[size], &stderr
			err := cmd.Run()
			if status = cmd.ProcessState.ExitCode(); status != 0 && status != 1 && !strings.Contains(stderr.String(), "limit of") {
				b.Fatalf("%v\n%.2000s", err, &stderr)
			}
			return cost{cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10}
		})
		b.ReportMetric(float64(status), "status")
	})
}

func projects(b *testing.B, write func(dir string, n int)) (dirs [2]string) {
	for size, n := range sizes {
		dirs[size] = testenv.Dir(b)
		write(dirs[size], n)
	}
	return dirs
}

// BenchmarkScale gives each command ten times the input: entries in one policy, and then files.
func BenchmarkScale(b *testing.B) {
	kinds := []entryKind{mixed}
	if *everyKind {
		kinds = slices.Concat(kinds, entryKinds)
	}
	for _, kind := range kinds {
		b.Run(kind.name, func(b *testing.B) {
			dirs := projects(b, func(dir string, n int) { writeEntries(b, dir, kind, n) })
			for _, command := range []string{
				"build --target bwrap policy.hcl -- true", "build --target oci policy.hcl -- true",
				"build --target seccomp policy.hcl -- true", "build --target sbpl --portable policy.hcl -- true",
				"run policy.hcl -- true", "lint", "merge policy.hcl", "fmt --check", "explain policy.hcl", "test", "diff old.hcl policy.hcl", "golden",
			} {
				// Each program block is compiled for every target.
				if command != "golden" || kind.name != "programs" {
					commandGrowth(b, dirs, command)
				}
			}
		})
	}
	b.Run("files", func(b *testing.B) {
		dirs := projects(b, func(dir string, n int) {
			writePolicies(b, dir, n)
			writeTo(b, dir, ".cordonc.hcl", `golden_targets = ["sbpl"]`)
			commit(b, dir)
		})
		for _, command := range []string{"lint", "fmt --check", "test", "diff --base HEAD", "golden"} {
			commandGrowth(b, dirs, command)
		}
	})
	b.Run("library", libraryGrowth)
}

func commit(b *testing.B, dir string) {
	b.Helper()
	cmd := exec.Command("sh", "-ec", "git init -q; git add .; git -c gc.auto=0 -c user.name=bench -c user.email=bench@example.org commit -qm policies")
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
}

// libraryGrowth loads and resolves a policy, and asks one question for each entry. Its memory is all that is allocated.
func libraryGrowth(b *testing.B) {
	dirs := projects(b, func(dir string, n int) { writeEntries(b, dir, mixed, n) })
	local, err := host.Local()
	if err != nil {
		b.Fatal(err)
	}
	growth(b, func(size int) cost {
		runtime.GC()
		before := spent()
		loaded, err := cordonc.Load(cordonc.Source{Files: []string{filepath.Join(dirs[size], "policy.hcl")}}, local)
		if err != nil {
			b.Fatal(err)
		}
		resolved, problems := loaded.Resolve(nil, policy.SearchAll)
		if err := problems.Err(); err != nil {
			b.Fatal(err)
		}
		for i := range sizes[size] {
			resolved.Look(fmt.Sprintf("%s/data/tenant%d/key", dirs[size], i))
		}
		after := spent()
		return cost{after.time - before.time, after.memory - before.memory}
	})
}

func spent() cost {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return cost{time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), int64(memory.TotalAlloc)}
}
