//go:build !linux

package inner

// KernelLandlock returns what the running kernel offers.
func KernelLandlock() Landlock { return 0 }
