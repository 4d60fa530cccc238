//go:build linux || darwin

package run

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/policy"
)

// What the runner executes or trusts on the host must be out of the command's reach.

// findTool returns the first of the programs that is installed. It passes over
// any that the sandbox can write, such as one in node_modules/.bin on the PATH,
// because the program runs outside the sandbox.
func findTool(r *policy.Resolved, remedy string, names ...string) (string, error) {
	var writable string
	for _, name := range names {
		for _, candidate := range inner.Candidates(name, os.Environ()) {
			if _, err := exec.LookPath(candidate); err != nil || !filepath.IsAbs(candidate) {
				continue
			}
			if !canPlant(r, paths.Real(candidate)) && !canPlant(r, filepath.Join(paths.Real(filepath.Dir(candidate)), name)) {
				return candidate, nil
			}
			writable = cmp.Or(writable, candidate)
		}
	}
	if writable != "" {
		return "", setupError(fmt.Sprintf("add deny_write = [%q]", filepath.Dir(writable)),
			"the policy lets the command replace %s, which builds the sandbox", writable)
	}
	return "", setupError(remedy, "%s is not installed", names[0]).asUnusable(names[0] + " is not installed")
}

// canPlant reports whether a command under this policy could have put a program at a path.
func canPlant(r *policy.Resolved, hostPath string) bool {
	return canWrite(r, hostPath) &&
		(unix.Access(hostPath, unix.W_OK) == nil || unix.Access(filepath.Dir(hostPath), unix.W_OK) == nil || ownedByCaller(hostPath))
}

// ownedByCaller is true for a file that the caller could make writable.
func ownedByCaller(path string) bool {
	var info unix.Stat_t
	return unix.Stat(path, &info) != nil || int(info.Uid) == os.Geteuid()
}

// canWrite reports whether the command can change a file of the host, under any name.
func canWrite(r *policy.Resolved, hostPath string) bool {
	return slices.ContainsFunc(r.Names(hostPath), func(name string) bool {
		view := r.Look(name)
		if view.Asks() {
			verdict, _ := r.AskVerdict(view, policy.CanWrite, false)
			return verdict == policy.Allow
		}
		return view.Access == policy.CanWrite
	})
}

// makePrivateDir makes a directory for the runner's own files. It avoids any place that the
// command can write, because an OCI runtime runs the hooks that it finds in a bundle.
func (s *session) makePrivateDir() (string, error) {
	dir, err := runnersDir(s.name+"-own", func(dir string) bool { return !canWrite(s.Policy, dir) })
	if err != nil {
		return "", fmt.Errorf("%w and not by the command", err)
	}
	return s.temporaryDir(dir)
}

// runnersDir returns the first path that suits for a temporary directory of that name.
func runnersDir(name string, suits func(dir string) bool) (string, error) {
	places := []string{os.Getenv("XDG_RUNTIME_DIR"), "/dev/shm", os.TempDir()}
	for _, place := range places {
		if place = paths.Real(place); filepath.IsAbs(place) && unix.Access(place, unix.W_OK) == nil && suits(filepath.Join(place, name)) {
			return filepath.Join(place, name), nil
		}
	}
	return "", fmt.Errorf("none of %q is writable by the caller", places)
}
