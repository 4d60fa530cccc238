// Package parallel spreads independent work over the processors.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cordonc/cordonc/internal/base/progress"
)

// Each calls do with every index below count, and returns when all calls have. The label is for the display of progress.
func Each(label string, count int, do func(index int)) {
	task := progress.Start(label, count)
	defer task.Done()
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count) {
		workers.Go(func() {
			for index := int(next.Add(1)) - 1; index < count; index = int(next.Add(1)) - 1 {
				do(index)
				task.Step()
			}
		})
	}
	workers.Wait()
}
