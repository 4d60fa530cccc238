package inner

import "golang.org/x/sys/unix"

func closeAllOnExec() error { return closeListedOnExec("/dev/fd") }

func spawnRestricted(*Spec, string, []string) (int, *Message) {
	return 0, setupFailed("confine the command", unix.ENOTSUP)
}

func serveSupervisor() {}

// serveSockets is never asked for: macOS has no network namespaces.
func serveSockets() bool { return false }

func settleOnHost(*Spec) *Message { return setupFailed("confine the command", unix.ENOTSUP) }

func killDescendants() {}
