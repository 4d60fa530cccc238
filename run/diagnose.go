//go:build linux || darwin

package run

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/escape"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
)

// launchError names the cause and remedy for a launcher that ended before the stage spoke.
func launchError(output string, err error) *SetupError {
	if output == "" && err != nil {
		output = err.Error()
	}
	cause, remedy := diagnose(output, readSetting)
	failure := setupError(remedy, "cannot build the sandbox: %s", cause)
	if cause != output {
		failure.Detail = output
	}
	// A stage that was killed may have started the command. It never exits with 1 after that.
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		failure.unusable = cause
	}
	return failure
}

// diagnose reads a launcher's message. setting returns the text of a file of this machine.
func diagnose(output string, setting func(path string) (string, bool)) (cause, remedy string) {
	// runc logs its message as a quoted string.
	plain := strings.ToLower(strings.ReplaceAll(output, `\"`, `"`))
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(plain, phrase) })
	}
	is := func(sysctl, want string) bool {
		value, _ := setting("/proc/sys/" + sysctl)
		return value == want
	}
	_, inDocker := setting("/.dockerenv")
	_, inPodman := setting("/run/.containerenv")
	const containerFlags = "start the container with --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"
	unmaskProc := containerFlags
	if inPodman {
		unmaskProc = "start the container with --security-opt unmask=ALL"
	}

	switch _, option, unknown := strings.Cut(output, "Unknown option "); {
	case unknown:
		return "this version of bubblewrap has no " + escape.Printable(option) + " option", "install a newer bubblewrap"
	case says(`mounting "tmpfs"`, `mounting "proc"`, "mount `tmpfs`", "mount `proc`") && says("invalid argument"):
		// The spec has an option there that is meant to stop such a runtime.
		return "this OCI runtime is too old to make mounts read-only", "install runc 1.1 or crun 1.8, or use the bwrap backend"
	case says("can't mount proc", `mounting "proc"`, "mount `proc`") && says("not permitted"):
		return "a fresh /proc cannot be mounted, because parts of this one are covered, as they are in a container", unmaskProc
	case says("execvp "+inner.BinaryPath, "exec "+inner.BinaryPath, "error while loading shared libraries"):
		return "this program's own binary cannot start inside it", "build the program with CGO_ENABLED=0, or grant its libraries"
	case !says("namespace", "uid map", "uid_map", "rtm_newaddr", "rtm_newlink", "failed to unshare", "make / slave"):
		return output, ""
	case is("kernel/apparmor_restrict_unprivileged_userns", "1"):
		return "AppArmor keeps unprivileged programs from using user namespaces, as on Ubuntu 24.04",
			`give the backend an AppArmor profile with the rule "userns,", or run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`
	case is("kernel/unprivileged_userns_clone", "0"):
		return "user namespaces are switched off for unprivileged users", "run: sudo sysctl kernel.unprivileged_userns_clone=1"
	case is("user/max_user_namespaces", "0") || says("enospc", "no space left"):
		return "user namespaces are switched off or used up", "run: sudo sysctl user.max_user_namespaces=65536"
	case inDocker || inPodman:
		return "this container does not allow user namespaces", containerFlags
	}
	return "user namespaces are blocked", "run outside any other sandbox or chroot, on a kernel that allows unprivileged user namespaces"
}

func readSetting(path string) (string, bool) {
	text, err := os.ReadFile(path)
	return strings.TrimSpace(string(text)), err == nil
}
