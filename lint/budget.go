package lint

import (
	"context"
	"fmt"
	"runtime"
	"runtime/metrics"
	"time"
)

// What a team's rules may spend on being compiled, and one set of them on one policy.
const (
	timeBudget = 1500 * time.Millisecond
	// timePerEntry is added for each entry of the policy, or line of the rules, as honest work grows with them.
	timePerEntry = 200 * time.Microsecond
	// timePerLaunch is what a set may take for each platform and program without using up timeBudget.
	timePerLaunch = 20 * time.Millisecond
	memoryBudget  = 256 << 20
	// totalTimeBudget and maxSets bound all sets together, and maxCreditedLines the time for compiling.
	totalTimeBudget  = 6 * time.Second
	maxSets          = 1000
	maxCreditedLines = 40_000
)

// withinBudget gives up on work that takes too long or grows the heap too far.
// It does not wait for the end, as one call of a Rego function cannot be interrupted.
// It adds to used the part of timeBudget that the work took, so that many programs do not each get the whole.
func withinBudget(ctx context.Context, entries int, used *time.Duration, run func() error) error {
	allowed := (timeBudget + time.Duration(entries)*timePerEntry).Truncate(100 * time.Millisecond)
	started, busyBefore, ceiling := time.Now(), processorTime(), heapBytes()+memoryBudget
	// Waiting on a busy machine does not count.
	taken := func() time.Duration { return min(time.Since(started), processorTime()-busyBefore) }
	defer func() { *used += max(0, taken()-timePerLaunch-time.Duration(entries)*timePerEntry) }()
	done := make(chan error, 1)
	go func() { done <- run() }()

	tick := time.NewTicker(2 * time.Millisecond)
	defer tick.Stop()
	for {
		select {
		case err := <-done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		case <-tick.C:
		}
		if heapBytes() > ceiling {
			// Garbage does not count.
			if runtime.GC(); heapBytes() > ceiling {
				return fmt.Errorf("it used more than its budget of %d MiB", memoryBudget>>20)
			}
		}
		if *used+taken() > allowed {
			return fmt.Errorf("it ran for more than its budget of %s", allowed)
		}
	}
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
