package main

import (
	"errors"
	"os"
	"slices"
	"syscall"

	"github.com/cordonc/cordonc/internal/base/interrupt"
	"github.com/cordonc/cordonc/run"
)

// endLikeCommand dies of the signal that asked the command to stop, because to systemd that is a clean end and the
// status 143 a failure. The first process of a container cannot, and its engine reports that status in any case.
func endLikeCommand(result error) {
	exit, ran := errors.AsType[*run.ExitError](result)
	if ran && os.Getpid() != 1 && slices.Contains([]syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM}, exit.Signal) {
		interrupt.Raise(exit.Signal)
	}
}
