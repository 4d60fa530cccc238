package main

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// useHugePages has the next size bytes of the heap backed by huge pages, where the kernel gives those only
// on request. Faults on small pages otherwise take a seventh of a batch's time. Go has no setting for it,
// but it reuses freed memory first, and the advice stays with the addresses.
func useHugePages(size int) {
	if unix.Madvise(make([]byte, size), unix.MADV_HUGEPAGE) == nil {
		runtime.GC()
	}
}
