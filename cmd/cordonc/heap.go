package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// heapFloor is the size below which collecting garbage costs more time than the memory is worth.
const heapFloor = 24 << 20

// spareSmallHeaps raises the heap size at which Go first collects from 4 MiB to heapFloor,
// so that most commands never do. A large heap grows as it would by default.
func spareSmallHeaps() {
	if os.Getenv("GOGC") == "" {
		pace(0)
	}
}

func pace(live uint64) {
	// Go's own floor is 4 MiB for each 100 percent.
	debug.SetGCPercent(int(max(100, 100*heapFloor/max(live, 4<<20))))
	// The object is unreachable at once, so this runs after the next collection.
	runtime.AddCleanup(new(*byte), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		pace(sample[0].Value.Uint64())
	}, struct{}{})
}

// ballast is for work on many policies. Each leaves little but garbage, so the heap stays small and would be
// collected all the time. While it is kept alive this counts towards the heap's size and, never being touched, takes no memory.
func ballast(policies int) []byte { return make([]byte, min(policies<<18, 48<<20)) }

// batchHeap readies the heap for work on so many policies. Keep what it returns alive until the work is done.
func batchHeap(policies int) []byte {
	// Fewer policies would not repay the collection that huge pages need.
	const many, hugeBytes = 64, 80 << 20
	weight := ballast(policies)
	if policies >= many {
		useHugePages(hugeBytes)
	}
	return weight
}
