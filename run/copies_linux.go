package run

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
)

const (
	// maxCopySize is about where copying a file starts to cost more than mounting it.
	maxCopySize = 256 << 10
	// maxCopyFD leaves room to start the launcher within 64 descriptors.
	// Beyond those the kernel enlarges the table, which stalls a process with threads for milliseconds.
	maxCopyFD = 54
)

// liveFiles are rewritten in place when the host's network changes, which only a mount shows.
var liveFiles = []string{"/etc/hosts", "/etc/resolv.conf"}

// fileCopy is a small file of the baseline that is copied into the sandbox's read-only root. That is far quicker than a mount.
type fileCopy struct {
	path   string
	mode   fs.FileMode
	source *os.File
}

// takeCopies opens the files that can be copied, and takes their steps out of the plan.
func takeCopies(plan *enforce.Plan) (copies []fileCopy) {
	steps := map[string]int{}
	for _, step := range plan.Steps {
		steps[step.Path]++
	}
	liesInRoot := func(path string) bool {
		for dir := range paths.Upward(paths.Parent(path)) {
			if steps[dir] > 0 {
				return false
			}
		}
		return steps[path] == 1
	}
	plan.Steps = slices.DeleteFunc(plan.Steps, func(step enforce.Step) bool {
		if step.Op != enforce.Bind || !step.Builtin || step.Writable || !paths.Within(step.Path, "/etc") ||
			slices.Contains(liveFiles, step.Path) || !liesInRoot(step.Path) {
			return false
		}
		source, mode := openToCopy(step.Source)
		if source != nil {
			copies = append(copies, fileCopy{step.Path, mode, source})
		}
		return source != nil
	})
	return copies
}

// openToCopy returns nil unless the file is small and everyone may read it, since the command will own the copy.
func openToCopy(path string) (*os.File, fs.FileMode) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0
	}
	var info unix.Stat_t
	if fd > maxCopyFD || unix.Fstat(fd, &info) != nil || info.Mode&unix.S_IFMT != unix.S_IFREG || info.Mode&0o444 != 0o444 || info.Size > maxCopySize {
		_ = unix.Close(fd)
		return nil, 0
	}
	return os.NewFile(uintptr(fd), path), fs.FileMode(info.Mode).Perm()
}

// writeUnder makes the copy in the directory that will be the sandbox's root.
func (c fileCopy) writeUnder(root string) error {
	content, err := io.ReadAll(c.source)
	if err != nil {
		return err
	}
	name := filepath.Join(root, c.path)
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, content, c.mode)
}
