//go:build unix

package atomicfile

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner stops root from taking over a user's file. Other callers cannot give a file away, and need not.
func keepOwner(file *os.File, existing fs.FileInfo) {
	if stat, ok := existing.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid))
	}
}
