package run

import "os"

// unchangeable returns nil: macOS can neither seal a file nor mount one.
func unchangeable(*os.File, int64, int64) (_ *os.File, offset int64) { return nil, 0 }
