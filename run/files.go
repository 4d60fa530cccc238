//go:build linux || darwin

package run

import (
	"os"

	"github.com/cordonc/cordonc/internal/base/socketpair"
)

// launcherFiles are the descriptors that the launcher inherits, and passes to the inner stage.
type launcherFiles struct {
	// extra are those from 3 on. handedOver are those to close after the launch.
	extra, handedOver []*os.File
}

// socketTo returns a socket whose other end the stage has as descriptor fd.
func (f *launcherFiles) socketTo(fd int, name string) (*os.File, error) {
	ours, theirs, err := socketpair.New(name)
	if err == nil {
		f.handOver(fd, theirs)
	}
	return ours, err
}

// share gives the launcher a file as descriptor fd.
func (f *launcherFiles) share(fd int, file *os.File) {
	for len(f.extra) <= fd-3 {
		f.extra = append(f.extra, nil)
	}
	f.extra[fd-3] = file
}

// handOver is share for a file that the runner has no further use for.
func (f *launcherFiles) handOver(fd int, file *os.File) {
	f.share(fd, file)
	f.handedOver = append(f.handedOver, file)
}

func (f *launcherFiles) closeHandedOver() {
	for _, file := range f.handedOver {
		_ = file.Close()
	}
	f.handedOver = nil
}
