//go:build !unix

package lint

import "time"

// processorTime is the clock here, so waiting counts.
func processorTime() time.Duration { return time.Duration(time.Now().UnixNano()) }
