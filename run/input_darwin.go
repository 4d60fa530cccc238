package run

import "os"

// readOnlyView returns nil: macOS can neither seal a file nor mount one.
func readOnlyView(*os.File, int64, int64) (_ *os.File, offset int64) { return nil, 0 }
