package run

import (
	"io"
	"os"

	"github.com/cordonc/cordonc/internal/sandbox/readonly"
)

const (
	// quickCopy is how much can be copied in the time that a read-only mount takes to make.
	quickCopy = 4 << 20
	// maxCopy bounds the memory that goes into a copy.
	maxCopy = 256 << 20
)

// readOnlyView returns a file through which nothing can be changed, with what
// file holds from start to its size, and the offset of that. It is nil if there can be none.
func readOnlyView(file *os.File, start, size int64) (_ *os.File, offset int64) {
	if size-start > quickCopy {
		if reopened, err := readonly.Reopen(file); err == nil {
			return reopened, start
		}
	}
	if size-start > maxCopy {
		return nil, 0
	}
	sealed, _ := sealedCopy(io.NewSectionReader(file, start, size-start))
	return sealed, 0
}
