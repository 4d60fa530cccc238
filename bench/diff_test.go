package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cordonc/cordonc"
	"github.com/cordonc/cordonc/host"
)

// largePolicy has grants, denied paths, anchored patterns and floating ones. Versions differ in one entry in a hundred.
func largePolicy(entries, version int) cordonc.Source {
	var grants, denies strings.Builder
	for i := range entries {
		edition := 0
		if i%100 == i/100%100 {
			edition = version
		}
		switch i % 10 {
		case 0:
			fmt.Fprintf(&denies, "\"**/*.key%d-%d\",\n", i, edition)
		case 1:
			fmt.Fprintf(&denies, "\"/srv/app%d/*.pem%d\",\n", i+4, edition)
		case 2, 3, 4:
			fmt.Fprintf(&denies, "\"/srv/app%d/secret%d\",\n", i+5, edition)
		default:
			fmt.Fprintf(&grants, "\"/srv/app%d\",\n", i+edition*entries)
		}
	}
	text := fmt.Appendf(nil, "read_write = [\n%s]\ndeny = [\n%s]\n", &grants, &denies)
	return cordonc.Source{Files: []string{"policy.hcl"}, ReadFile: func(string) ([]byte, error) { return text, nil }}
}

// BenchmarkDiff reports the time of a diff, loading included, as a multiple of loading both policies and of a diff a tenth the size.
func BenchmarkDiff(b *testing.B) {
	local, err := host.Local()
	if err != nil {
		b.Fatal(err)
	}
	diff := func(before, after cordonc.Source) time.Duration {
		start := time.Now()
		changes, err := cordonc.Diff(before, after)
		if err != nil || !changes.Wider() {
			b.Fatal("no widening was found: ", err)
		}
		for _, change := range changes {
			if change.Undecided {
				b.Fatal(change)
			}
		}
		return time.Since(start)
	}
	large, small := []cordonc.Source{largePolicy(10_000, 0), largePolicy(10_000, 1)}, []cordonc.Source{largePolicy(1000, 0), largePolicy(1000, 1)}
	var loading, largeDiff, smallDiff time.Duration
	for b.Loop() {
		start := time.Now()
		for _, source := range large {
			if _, err := cordonc.Load(source, local); err != nil {
				b.Fatal(err)
			}
		}
		loading += time.Since(start)
		largeDiff += diff(large[0], large[1])
		smallDiff += diff(small[0], small[1])
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(largeDiff.Seconds()*1000/float64(b.N), "diff-ms")
	b.ReportMetric(float64(largeDiff)/float64(loading), "x-load")
	b.ReportMetric(float64(largeDiff)/float64(smallDiff), "x-tenth")
}
