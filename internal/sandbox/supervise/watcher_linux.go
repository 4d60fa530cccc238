package supervise

import (
	"errors"
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// Watcher ends a run when the host takes away a mount that nothing else stands behind. A mount goes with the file that
// it covers, so one that is removed, renamed or replaced is left unprotected, and a mount made afterwards would come too late.
//
// It sees what inotify reports, which leaves out other machines' changes to a network file system.
type Watcher struct {
	guarded map[string]*guarded

	// inotify is not given to Go's poller, which would wake for every event. wake is an eventfd that ends the wait.
	inotify, wake int
	// dirs holds the path of each watched directory.
	dirs map[int]string
	done chan struct{}
}

// NewWatcher returns nil if there is nothing to watch.
func NewWatcher(plan *enforce.Plan) *Watcher {
	if len(plan.Rules) == 0 && !slices.ContainsFunc(plan.Grants, func(m policy.ResolvedGrant) bool { return plan.Above(m.Path) != nil }) {
		return nil
	}
	if guarded := guardedFiles(plan); len(guarded) > 0 {
		return &Watcher{guarded: guarded}
	}
	return nil
}

// Start watches the files that mounts are about to cover.
func (s *Watcher) Start(raise func(error)) (err error) {
	if s.inotify, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err != nil {
		return cannotWatch("the protected files", "max_user_instances", err)
	}
	if s.wake, err = unix.Eventfd(0, unix.EFD_CLOEXEC); err != nil {
		_ = unix.Close(s.inotify)
		return err
	}
	s.dirs = map[int]string{}
	for file, g := range s.guarded {
		// A directory that can be entered but not listed cannot be watched, nor searched by the host's own tools.
		if err := s.watch(path.Dir(file)); err != nil && !errors.Is(err, unix.EACCES) {
			return cannotWatch(path.Dir(file), "max_user_watches", err)
		}
		g.identity = identify(file)
	}
	s.done = make(chan struct{})
	go func() {
		defer close(s.done)
		if err := s.serve(); err != nil {
			raise(err)
		}
	}()
	return nil
}

// Stop returns when raise can no longer be called.
func (s *Watcher) Stop() {
	if s.done != nil {
		signal(s.wake)
		<-s.done
	}
	if s.dirs != nil {
		_ = unix.Close(s.wake)
		discard(s.inotify)
	}
}

func cannotWatch(what, limit string, err error) error {
	problem := diag.Errorf(diag.Range{}, "cannot watch %s for changes by the host: %v", what, err)
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EMFILE) {
		problem = problem.WithHint("raise fs.inotify.%s with sysctl", limit)
	}
	return diag.List{problem}
}

func (s *Watcher) watch(dir string) error {
	// Over a link, another directory's events would be put down to this path from now on.
	found, err := openPathFD(dir)
	if err != nil {
		return err
	}
	defer found.close()
	watch, err := unix.InotifyAddWatch(s.inotify, found.link(), unix.IN_DELETE|unix.IN_MOVE|unix.IN_ONLYDIR)
	if err == nil {
		s.dirs[watch] = dir
	}
	return err
}

func (s *Watcher) serve() error {
	// The command's own renames and removals are events too. Taking them in batches keeps that cheap.
	const pause = time.Millisecond
	waits := []unix.PollFd{{Fd: int32(s.inotify), Events: unix.POLLIN}, {Fd: int32(s.wake), Events: unix.POLLIN}}
	for buffer := make([]byte, 64<<10); ; {
		if _, err := unix.Poll(waits, -1); err != nil && !errors.Is(err, unix.EINTR) {
			return err
		} else if waits[1].Revents != 0 {
			return nil
		}
		n, _ := unix.Read(s.inotify, buffer)
		for c := range changes(buffer[:max(n, 0)]) {
			if err := s.consider(c); err != nil {
				return err
			}
		}
		if n < len(buffer)/2 {
			_, _ = unix.Poll(waits[1:], int(pause.Milliseconds()))
		}
	}
}

func (s *Watcher) consider(c change) error {
	if c.mask&unix.IN_Q_OVERFLOW != 0 {
		for file, g := range s.guarded {
			if identify(file) != g.identity {
				return g.replaced(file)
			}
		}
	} else if file := path.Join(s.dirs[c.watch], c.name); c.mask&(unix.IN_DELETE|unix.IN_MOVE) != 0 && s.guarded[file] != nil {
		return s.guarded[file].replaced(file)
	}
	return nil
}
