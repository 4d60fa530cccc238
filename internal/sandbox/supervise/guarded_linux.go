package supervise

import (
	"path"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// guarded is a file of the host that a protecting mount hangs on: the file under it, or a directory on the way.
type guarded struct {
	mountReason
	identity identity
}

// mountReason is why a mount is there.
type mountReason struct {
	// at is the entry that calls for it.
	at diag.Range
	// readable is true if it only keeps the command from writing.
	readable bool
}

// identity tells a file from one that took its name, and even its inode number.
type identity struct {
	inode uint64
	born  unix.StatxTimestamp
}

func identify(hostPath string) identity {
	var info unix.Statx_t
	_ = unix.Statx(unix.AT_FDCWD, hostPath, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_INO|unix.STATX_BTIME, &info)
	return identity{info.Ino, info.Btime}
}

// guardedFiles returns, by their paths on the host, the files whose loss would leave the command with more than the plan gives.
// What the supervisor judges by name does not depend on a mount.
func guardedFiles(plan *enforce.Plan) map[string]*guarded {
	files, mounts := map[string]*guarded{}, map[string]enforce.Step{}
	for _, step := range plan.Steps {
		if step.Op == enforce.Pin || step.Op == enforce.Symlink || step.Op == enforce.Mkdir {
			continue
		}
		var above enforce.Step
		for dir := range paths.Upward(path.Dir(step.Path)) {
			if above = mounts[dir]; above.Op != 0 {
				break
			}
		}
		mounts[step.Path] = step
		if above.Op != enforce.Bind || step.Path == "/" {
			continue
		}
		covered := paths.Rebase(step.Path, above.Path, above.Source)
		view := plan.Look(step.Path)
		at, protects := protection(view, covered, above.Writable)
		// Should a tmpfs or a mount fall off, only a supervisor that judges reads keeps the command from what it covered.
		readsJudged := plan.ByName.Reads && protects && view.Grant.Origin != policy.FromBaseline
		if readsJudged || view.Source == covered && (plan.ByName.Reads || plan.ByName.Writes && view.Access > policy.NoAccess) {
			continue
		}
		for file := covered; protects && file != above.Source && files[file] == nil; file = path.Dir(file) {
			files[file] = &guarded{mountReason: mountReason{at, view.Source == covered && view.Access == policy.CanRead}}
		}
	}
	return files
}

// protection returns the entry for which a mount shows less of the covered file than the mount above it would.
func protection(view policy.View, covered string, aboveIsWritable bool) (diag.Range, bool) {
	switch {
	case view.Asks():
		return diag.Range{}, false // the supervisor judges each access there by name
	case view.Rule != nil && view.Access < view.Granted:
		return view.Rule.Entry.At, true
	case view.Grant == nil || view.Grant.Origin == policy.FromBaseline && !aboveIsWritable:
		return diag.Range{}, false
	}
	return view.Grant.At, view.Source != covered || aboveIsWritable && view.Access < policy.CanWrite
}

// replaced says why the run ends when a guarded file has lost its name.
func (p mountReason) replaced(hostPath string) error {
	problem := diag.Errorf(p.at, "the run was ended, because %s was removed, renamed or replaced outside the sandbox", hostPath).
		WithHint("start the command again; most editors save by replacing a file, so make such changes between runs, or write to the file in place")
	exposure := "read"
	if p.readable {
		exposure = "changed"
	}
	problem.Detail = "only a mount protected it, so from then on the command could have " + exposure + " it"
	return diag.List{problem}
}
