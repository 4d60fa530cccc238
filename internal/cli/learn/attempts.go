package learn

import (
	"path"
	"strings"

	"github.com/cordonc/cordonc/internal/sandbox/supervise"
	"github.com/cordonc/cordonc/policy"
)

func writes(op supervise.Op) bool { return supervise.Write <= op && op <= supervise.Replace }

// changesName reports whether an operation needs the file's directory to be writable.
func changesName(op supervise.Op, exists bool) bool {
	return writes(op) && op != supervise.Write && (op != supervise.Create || !exists)
}

// pointless reports whether an operation fails, or changes nothing, outside a sandbox too.
func pointless(op supervise.Op, exists, dirExists bool) bool {
	switch op {
	case supervise.Add:
		return exists || !dirExists
	case supervise.Create, supervise.Replace:
		return !dirExists
	}
	return !exists
}

// viewOf is [policy.Resolved.Follow] for an attempt that may be about a link itself.
func viewOf(r *policy.Resolved, a supervise.Attempt) policy.View {
	dir, name := path.Split(strings.TrimRight(a.Path, "/"))
	if a.Follows || name == "" || name == "." || name == ".." {
		return r.Follow(a.Path)
	}
	return r.Look(path.Join(r.Follow(dir).Path, name))
}

// recent contains the attempts that were seen lately, so that a loop costs no time and no memory.
type recent map[supervise.Attempt]bool

func (r recent) repeats(a supervise.Attempt) bool {
	const remembered = 1 << 14
	if r[a] {
		return true
	} else if len(r) == remembered {
		clear(r)
	}
	r[a] = true
	return false
}
