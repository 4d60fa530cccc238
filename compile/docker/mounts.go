package docker

import (
	"fmt"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/container"
	"github.com/cordonc/cordonc/internal/enforce"
)

// unopenable is bound read-only over a denied file. Nobody may read it, root included, and the mount refuses writes.
// Docker cannot bind without device access, so /dev/null would read as empty and swallow what is written.
const unopenable = "/proc/sys/vm/compact_memory"

// source returns what a mount binds.
func source(m container.Mount) string {
	switch m.Op {
	case enforce.HideFile:
		return unopenable
	case enforce.Unexpanded:
		return enforce.UnexpandedSource(m.Step)
	}
	return m.Source
}

// tmpfs returns a tmpfs as both formats spell it. Without "exec", Docker would run no program from it.
func (s service) tmpfs(m container.Mount) string {
	text := fmt.Sprintf("%s:%s,nosuid,nodev,mode=%04o", m.Path, lists.Either(m.Writable, "rw,exec", "ro"), uint32(m.Mode))
	if size := s.Limits.TmpfsSize.Value; m.Writable && size > 0 {
		text += fmt.Sprintf(",size=%d", size)
	}
	return text
}

func device(m container.Mount) string { return m.Source + ":" + m.Path + ":rw" }

// checkPaths reports the paths that an engine would take for others.
func (s service) checkPaths() (problems diag.List) {
	for _, m := range s.Mounts {
		var at diag.Range
		if m.Grant != nil {
			at = m.Grant.At
		}
		switch both := m.Path + m.Source; {
		case (m.Op == enforce.Tmpfs || m.Op == enforce.BindDevice) && strings.Contains(both, ":"):
			problems.Add(diag.Errorf(at, "an engine cannot put a tmpfs or a device at %q, because of the colon", m.Path).WithHint("rename it"))
		case strings.Contains(both, "\r"):
			problems.Add(diag.Errorf(at, "an engine cannot mount %q, because of the carriage return", m.Path).WithHint("rename it"))
		}
	}
	return problems
}
