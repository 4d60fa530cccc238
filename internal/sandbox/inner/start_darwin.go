package inner

import "golang.org/x/sys/unix"

func closeAllOnExec() error { return closeListedOnExec("/dev/fd") }

func spawnRestricted(*Spec, string, []string) (int, *Message) {
	return 0, setupFailed("confine the command", unix.ENOTSUP)
}

func serveSupervisor() {}
