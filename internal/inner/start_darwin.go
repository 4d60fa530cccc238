package inner

import (
	"os/signal"

	"golang.org/x/sys/unix"
)

func closeAllOnExec() error { return closeListedOnExec("/dev/fd") }

// allowTerminalControl lets the stage move the terminal's foreground while it is not in it.
func allowTerminalControl() { signal.Ignore(unix.SIGTTOU) }

func spawnConfined(*Spec, string, []string) (int, *Message) {
	return 0, setupFailed("confine the command", unix.ENOTSUP)
}
