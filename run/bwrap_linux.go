package run

import (
	"fmt"
	"os/exec"
	"slices"
	"strconv"

	"github.com/cordonc/cordonc/compile/bwrap"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
)

// bwrapBackend has bubblewrap make the namespaces and mounts.
type bwrapBackend struct{ namespaced }

func (b *bwrapBackend) launcher(s *session) (*exec.Cmd, error) {
	stage, err := b.finishPlan(s)
	if err != nil {
		return nil, err
	}
	invocation, problems := bwrap.Compile(b.plan)
	if err := s.gaps.check(problems); err != nil {
		return nil, err
	}
	tool, err := findTool(s.Policy, "install the bubblewrap package", "bwrap")
	if err != nil {
		return nil, err
	}
	launcher := exec.Command(tool)
	for _, file := range b.copies {
		fd := max(3+len(s.files.extra), inner.FirstCgroupFD)
		s.files.share(fd, file.source)
		launcher.Args = append(launcher.Args, "--perms", fmt.Sprintf("%04o", uint32(file.mode)), "--file", strconv.Itoa(fd), file.path)
	}
	for _, option := range invocation.Options {
		// The control socket does this job. The option also fires when a mere thread
		// of the runner ends, and if it fires during start-up, strands bwrap's child.
		if option.Args[0] != "--die-with-parent" {
			launcher.Args = append(launcher.Args, option.Args...)
		}
		if b.mountsQueues && slices.Equal(option.Args, []string{"--dev", "/dev"}) {
			launcher.Args = append(launcher.Args, "--mqueue", inner.QueueDir)
		}
	}
	launcher.Args = append(launcher.Args, "--as-pid-1", "--", stage)
	launcher.Env = inner.Environment()
	return launcher, nil
}
