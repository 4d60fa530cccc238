//go:build linux || darwin

package inner

import (
	"errors"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// start starts the command, or returns the message that says why it could not.
func start(spec *Spec) (pid int, failed *Message) {
	if err := closeAllOnExec(); err != nil {
		return 0, setupFailed("close inherited descriptors", err)
	}
	// This fails only if the launcher has already made the stage a session leader.
	_, _ = unix.Setsid()
	if spec.Terminal {
		if err := unix.IoctlSetInt(TerminalFD, unix.TIOCSCTTY, 0); err != nil {
			return 0, setupFailed("take the terminal", err)
		}
	}
	if err := unix.Chdir(spec.Dir); err != nil {
		return 0, setupFailed("enter the working directory "+strconv.Quote(spec.Dir), err)
	}
	program, found := findProgram(spec.Args[0], spec.Env, spec.HiddenPrograms)
	if !found {
		return 0, &Message{Kind: NotFound}
	}
	if spec.Restrict {
		return spawnRestricted(spec, program, spec.Args)
	}
	pid, failed = spawnPlain(spec, program, spec.Args)
	if failed != nil && failed.Kind == ExecFailed && unix.Errno(failed.Number) == unix.ENOEXEC {
		return spawnPlain(spec, shell, shellArgs(program, spec.Args))
	}
	return pid, failed
}

// shell runs a script without "#!", as with execvp.
const shell = "/bin/sh"

func shellArgs(script string, args []string) []string {
	return append([]string{"sh", "--", script}, args[1:]...)
}

func failure(kind Kind, text string, err error) *Message {
	errno := unix.EINVAL
	errors.As(err, &errno)
	return &Message{Kind: kind, Number: int(errno), Text: text}
}

func setupFailed(step string, err error) *Message { return failure(SetupFailed, step, err) }

// findProgram returns the first executable candidate, or else the first that exists.
func findProgram(name string, env, hidden []string) (program string, found bool) {
	for _, candidate := range Candidates(name, env) {
		var info unix.Stat_t
		if unix.Stat(candidate, &info) != nil || slices.Contains(hidden, candidate) {
			continue
		}
		isFile := info.Mode&unix.S_IFMT == unix.S_IFREG
		if isFile && unix.Access(candidate, unix.X_OK) == nil {
			return candidate, true
		}
		if !found && (isFile || candidate == name) {
			program, found = candidate, true
		}
	}
	return program, found
}

// Candidates returns the files that a command name can mean, in the order of env's PATH.
func Candidates(name string, env []string) []string {
	if strings.Contains(name, "/") {
		return []string{name}
	}
	search := "/usr/local/bin:/usr/bin:/bin"
	for _, pair := range env {
		if value, ok := strings.CutPrefix(pair, "PATH="); ok {
			search = value
		}
	}
	var files []string
	for dir := range strings.SplitSeq(search, ":") {
		files = append(files, path.Join(dir, name))
	}
	return files
}

// closeListedOnExec marks every descriptor above 2 in a directory such as /dev/fd.
func closeListedOnExec(listing string) error {
	dir, err := os.Open(listing)
	if err != nil {
		return err
	}
	defer dir.Close()
	// Not ReadDir, which on macOS would stat each entry, and fail at a kqueue.
	names, err := dir.Readdirnames(-1)
	for _, name := range names {
		if fd, err := strconv.Atoi(name); err == nil && fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
	return err
}

type rlimit struct {
	resource int
	value    unix.Rlimit
}

// rlimits returns the limits to set. None is above what the caller was already held to.
func (s *Spec) rlimits() []rlimit {
	var limits []rlimit
	add := func(resource int, soft, hard uint64) {
		var current unix.Rlimit
		if soft > 0 && unix.Getrlimit(resource, &current) == nil {
			limits = append(limits, rlimit{resource, unix.Rlimit{Cur: min(soft, current.Max), Max: min(hard, current.Max)}})
		}
	}
	// SIGXCPU comes first, which names the cause; SIGKILL follows a second later.
	add(unix.RLIMIT_CPU, s.CPUSeconds, s.CPUSeconds+1)
	add(unix.RLIMIT_FSIZE, s.FileSize, s.FileSize)
	add(unix.RLIMIT_NOFILE, s.OpenFiles, s.OpenFiles)
	return limits
}

// spawnPlain starts a program that confines itself. The stage shares its resource limits.
func spawnPlain(spec *Spec, program string, args []string) (int, *Message) {
	for _, limit := range spec.rlimits() {
		if err := unix.Setrlimit(limit.resource, &limit.value); err != nil {
			return 0, setupFailed("set resource limits", err)
		}
	}
	pid, err := syscall.ForkExec(program, args, &syscall.ProcAttr{
		Env:   spec.Env,
		Files: []uintptr{StdinFD, StdoutFD, StderrFD},
		Sys:   &syscall.SysProcAttr{Setpgid: true, Foreground: spec.Foreground, Ctty: TerminalFD},
	})
	if err != nil {
		return 0, failure(ExecFailed, program, err)
	}
	return pid, nil
}
