package inner

import (
	"errors"
	"os"
	"os/signal"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// settleOnHost gives the stage what namespaces would, for a command that runs among the host's processes and files.
// It restricts this thread, which must be the one that starts the command and serves the supervisor.
func settleOnHost(spec *Spec) *Message {
	runtime.LockOSThread()
	// The terminal can send these to the stage's group, which has to stay and clean up.
	// What nohup has switched off stays off for the command.
	signal.Notify(make(chan os.Signal, 1), slices.DeleteFunc([]os.Signal{
		unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU,
	}, signal.Ignored)...)
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return setupFailed("adopt orphans", err)
	}
	if err := makeScratch(spec); err != nil {
		return setupFailed("make the temporary directory "+spec.Scratch, err)
	}
	if err := dropCapabilities(); err != nil {
		return setupFailed("drop capabilities", err)
	}
	if err := enterOuterDomain(); err != nil {
		return setupFailed("apply the Landlock rules", err)
	}
	return nil
}

func makeScratch(spec *Spec) error {
	if spec.Scratch == "" {
		return nil
	}
	for _, dir := range append([]string{spec.Scratch}, spec.ScratchDirs...) {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
	}
	for _, link := range spec.ScratchLinks {
		if err := errors.Join(os.MkdirAll(path.Dir(link.Path), 0o700), os.Symlink(link.Target, link.Path)); err != nil {
			return err
		}
	}
	return nil
}

// dropCapabilities is for good: with no_new_privs, not even root gets them back by executing a program.
func dropCapabilities() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	// This fails after the last one, or at once for a user who may not change the set.
	for capability := uintptr(0); unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0) == nil; {
		capability++
	}
	var none [2]unix.CapUserData
	return unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
}

// enterOuterDomain enters a domain around the command's. Its rules do not matter: what the stage
// opens in /proc for the command is then refused if it looks into a process outside the sandbox.
func enterOuterDomain() error {
	ruleset, err := newRuleset(unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REFER})
	if err != nil {
		return err
	}
	defer unix.Close(int(ruleset))
	if err := allow(ruleset, "/", unix.LANDLOCK_ACCESS_FS_REFER); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// hostRuleset returns the rules for a command that has no mounts, so that they alone keep it to its grants.
func (l Landlock) hostRuleset(spec *Spec) (int, error) {
	const (
		reading   = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR | unix.LANDLOCK_ACCESS_FS_EXECUTE
		dirRights = naming | unix.LANDLOCK_ACCESS_FS_READ_DIR | unix.LANDLOCK_ACCESS_FS_REFER
	)
	changing := l.writing() | naming | unix.LANDLOCK_ACCESS_FS_REFER
	attr := unix.LandlockRulesetAttr{Handled_access_fs: reading | changing, Scoped: l.scopes(spec)}
	rules := map[string]uint64{}
	for _, path := range spec.Readable {
		rules[path] |= reading
	}
	for _, path := range spec.Unguarded {
		rules[path] |= changing
	}
	if spec.RestrictSockets {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
		for _, socket := range spec.Sockets {
			rules[socket] |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
		}
	}
	ruleset, err := newRuleset(attr)
	if err != nil {
		return 0, err
	}
	for path, access := range rules {
		// The paths were resolved, so a link among them is new, and must not choose what is granted.
		fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
		if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.EACCES) || errors.Is(err, unix.ENOTDIR) {
			continue
		} else if err != nil {
			return 0, err
		}
		if err = allowOpen(ruleset, fd, access); errors.Is(err, unix.EINVAL) { // not a directory
			err = allowOpen(ruleset, fd, access&^dirRights)
		}
		if _ = unix.Close(fd); err != nil {
			return 0, err
		}
	}
	allowStreams(ruleset, l.writing())
	if flags, err := unix.FcntlInt(StdinFD, unix.F_GETFL, 0); err == nil && flags&unix.O_ACCMODE != unix.O_WRONLY && flags&unix.O_PATH == 0 {
		_ = allowOpen(ruleset, StdinFD, unix.LANDLOCK_ACCESS_FS_READ_FILE)
	}
	if spec.Terminal {
		_ = allowOpen(ruleset, TerminalFD, unix.LANDLOCK_ACCESS_FS_READ_FILE|l.writing())
	}
	return int(ruleset), nil
}
