package run

import (
	"errors"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/sandbox/supervise"
)

// filterStopsBwrap returns the failure to come where a syscall filter, such as Docker's, refuses both user
// namespaces and what the supervisor needs under bwrap. Trying would report gaps that the landlock backend closes.
func filterStopsBwrap() error {
	// Where it is allowed, a process with several threads gets EINVAL, so the call never has an effect.
	if !errors.Is(unix.Unshare(unix.CLONE_NEWUSER), unix.EPERM) || supervise.FindObstacle() == nil || supervise.FindObstacleOnHost() != nil {
		return nil
	}
	cause, remedy := diagnose("no permission to make a user namespace", readSetting)
	return setupError(remedy, "cannot build the sandbox: %s", cause).asUnusable(cause)
}
