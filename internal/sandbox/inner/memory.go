//go:build linux || darwin

package inner

import (
	"time"

	"golang.org/x/sys/unix"
)

// The stage measures again before the command can have used up what it has left.
const (
	// fastestGrowth is in bytes a millisecond, and more than one core can fill.
	fastestGrowth = 16 << 20
	shortestPause = 2 * time.Millisecond
	longestPause  = time.Second
)

// enforceMemory kills the command once it is over the limit, where no cgroup does so.
//
// A resource limit would not serve: it counts reserved addresses, one process at a
// time, leaves out tmpfs files, is ignored on macOS, and looks like any other crash.
func (c *command) enforceMemory(meter *memoryMeter) {
	for {
		used, err := meter.measure(c.pid)
		// The command can make measuring fail, by lowering the stage's limit on descriptors.
		if err != nil || used > c.spec.Memory {
			report(Message{Kind: OutOfMemory})
			_, _ = unix.Kill(-c.pid, unix.SIGKILL), unix.Kill(c.pid, unix.SIGKILL)
			return
		}
		time.Sleep(min(max(time.Duration((c.spec.Memory-used)/fastestGrowth)*time.Millisecond, shortestPause), longestPause))
	}
}
