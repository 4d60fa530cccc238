package bench

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"
)

// scratch holds what the benchmarks of one run share.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "cordonc-bench-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

var buildBinary = sync.OnceValues(func() (string, error) {
	path := filepath.Join(scratch, "cordonc")
	cmd := exec.Command("go", "build", "-o", path, "../cmd/cordonc")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return path, nil
})

// binary returns cordonc, built as it is released.
func binary(b *testing.B) string {
	b.Helper()
	path, err := buildBinary()
	if err != nil {
		b.Fatal(err)
	}
	return path
}

// contender is one way of doing the work that a benchmark times.
type contender struct {
	name string
	args []string
	// status is the exit status that counts as success.
	status int
}

// race runs the contenders in turn, in a directory, so that all meet the same load. It reports
// each one's median time and peak memory, and the first one's time and processor time as a multiple of each other's.
func race(b *testing.B, dir string, contenders ...contender) {
	b.Helper()
	times, peaks := make([][]time.Duration, len(contenders)), make([]int64, len(contenders))
	busy := make([][]time.Duration, len(contenders))
	for b.Loop() {
		for i, c := range contenders {
			var stderr bytes.Buffer
			cmd := exec.Command(c.args[0], c.args[1:]...)
			cmd.Dir, cmd.Stderr = dir, &stderr
			start := time.Now()
			err := cmd.Run()
			times[i] = append(times[i], time.Since(start))
			if cmd.ProcessState.ExitCode() != c.status {
				b.Fatalf("%s: %v\n%s", c.name, err, &stderr)
			}
			busy[i] = append(busy[i], cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
			peaks[i] = max(peaks[i], cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(peaks[0])/1024, contenders[0].name+"-MB")
	for i, c := range contenders {
		b.ReportMetric(median(times[i]).Seconds()*1000, c.name+"-ms")
		if i > 0 {
			b.ReportMetric(float64(median(times[0]))/float64(median(times[i])), "x-"+c.name)
			b.ReportMetric(float64(median(busy[0]))/float64(median(busy[i])), "x-cpu-"+c.name)
		}
	}
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// writeTo makes a file under dir, and the directories above it.
func writeTo(b *testing.B, dir, name, text string) {
	b.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		b.Fatal(err)
	}
}

// fileTree returns a directory of small files, 25 to a directory. It is made once for each size.
func fileTree(b *testing.B, files int) string {
	b.Helper()
	return filledTree(b, "tree", files, func(int) string { return "text\n" })
}

// filledTree is fileTree with a text for each file. It is made once for each name and size.
func filledTree(b *testing.B, name string, files int, text func(file int) string) string {
	b.Helper()
	dir := filepath.Join(scratch, fmt.Sprint(name, "-", files))
	if _, err := os.Stat(dir); err != nil {
		for i := range files {
			writeTo(b, dir, fmt.Sprintf("pkg%d/mod%d/file%d.txt", i/1000, i/25, i), text(i))
		}
	}
	return dir
}
