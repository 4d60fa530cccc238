package supervise

import (
	"errors"
	"path"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/policy"
)

// Watcher notices when the host undoes a protection during a run. A mount goes with the
// file that it covers, so one that is removed, renamed or replaced is left unprotected,
// and so is one that appears under a protected name. A mount made afterwards would come
// too late to be trusted, so the run has to end.
//
// It sees what inotify reports, which leaves out other machines' changes to a network file system.
type Watcher struct {
	policy  *policy.Resolved
	guarded map[string]*guarded
	// trees are the granted directories in which a new name could be a protected one.
	trees []string

	// inotify is not given to Go's poller, which would wake for every event. wake is an eventfd that ends the wait.
	inotify, wake int
	// dirs holds the path that each watched directory was last seen at.
	dirs map[int]string
	// closed are directories that could not be watched for lack of permission.
	closed         map[string]bool
	stopping, done chan struct{}
}

// NewWatcher returns nil if there is nothing to watch. With newNames, it takes
// every new protected name for the host's doing.
func NewWatcher(plan *enforce.Plan, newNames bool) *Watcher {
	if len(plan.Rules) == 0 && !slices.ContainsFunc(plan.Grants, func(m policy.ResolvedGrant) bool { return plan.Above(m.Path) != nil }) {
		return nil
	}
	s := &Watcher{policy: plan.Resolved, guarded: guardedFiles(plan)}
	// A policy's own files exist, so a rule for one has no new match.
	if newNames && slices.ContainsFunc(plan.Rules, func(rule *policy.Rule) bool { return rule.Cause != policy.PolicyFile }) {
		for _, grant := range plan.Grants {
			if grant.Source != "" && !grant.Asks && (grant.File.IsDir() || grant.Ensure) && !plan.HostCursor(grant.Source).Settled() {
				s.trees = append(s.trees, grant.Source)
			}
		}
	}
	if len(s.guarded)+len(s.trees) == 0 {
		return nil
	}
	return s
}

// Start watches the files that mounts are about to cover, and goes on to the trees in the background.
func (s *Watcher) Start(raise func(error)) (err error) {
	if s.inotify, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err != nil {
		return cannotWatch("the protected files", "max_user_instances", err)
	}
	if s.wake, err = unix.Eventfd(0, unix.EFD_CLOEXEC); err != nil {
		_ = unix.Close(s.inotify)
		return err
	}
	s.dirs, s.closed = map[int]string{}, map[string]bool{}
	for file, g := range s.guarded {
		// A directory that can be entered but not listed cannot be watched, nor searched by the host's own tools.
		if err := s.watch(path.Dir(file), unix.IN_DELETE|unix.IN_MOVE); err != nil && !errors.Is(err, unix.EACCES) {
			return cannotWatch(path.Dir(file), "max_user_watches", err)
		}
		g.identity = identify(file)
	}
	s.stopping, s.done = make(chan struct{}), make(chan struct{})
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
		close(s.stopping)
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

// outOfRoom reports whether a call failed for a reason that says nothing about its file.
func outOfRoom(err error) bool {
	return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.ENOMEM) || errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE)
}

func (s *Watcher) watch(dir string, mask uint32) error {
	// Over a link, another directory's events would be put down to this path from now on.
	found, err := openPathFD(dir)
	if err != nil {
		return err
	}
	defer found.close()
	watch, err := unix.InotifyAddWatch(s.inotify, found.link(), mask|unix.IN_MASK_ADD|unix.IN_ONLYDIR)
	if err == nil {
		s.dirs[watch] = dir
	}
	return err
}

func (s *Watcher) serve() error {
	// The command's own new files are events too. Taking them in batches keeps that cheap.
	const pause = time.Millisecond
	if err := s.searchTrees(); err != nil {
		return err
	}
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
	dir := s.dirs[c.watch]
	file, isDir := path.Join(dir, c.name), c.mask&unix.IN_ISDIR != 0
	switch {
	case c.mask&unix.IN_Q_OVERFLOW != 0:
		for file, g := range s.guarded {
			if identify(file) != g.identity {
				return g.replaced(file)
			}
		}
		return s.searchTrees()
	case c.mask&unix.IN_IGNORED != 0:
		delete(s.dirs, c.watch)
	case c.mask&(unix.IN_DELETE|unix.IN_MOVE) != 0 && s.guarded[file] != nil:
		return s.guarded[file].replaced(file)
	case c.mask&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0 && len(s.trees) > 0, c.mask&unix.IN_ATTRIB != 0 && s.closed[file]:
		spot := s.policy.HostCursor(file)
		if err := s.checkNew(file, spot, !isDir); err != nil || !isDir {
			return err
		}
		return s.search(file, spot)
	}
	return nil
}

func (s *Watcher) searchTrees() error {
	for _, tree := range s.trees {
		if err := s.search(tree, s.policy.HostCursor(tree)); err != nil {
			return err
		}
	}
	return nil
}

// search watches a tree and then lists it, so that no name slips between the two.
func (s *Watcher) search(dir string, spot policy.RuleCursor) error {
	select {
	case <-s.stopping:
		return nil
	default:
	}
	if spot.Settled() || spot.Sealed() || !slices.ContainsFunc(s.policy.Names(dir), s.granted) {
		return nil
	}
	delete(s.closed, dir)
	switch err := s.watch(dir, unix.IN_CREATE|unix.IN_MOVED_TO); {
	case errors.Is(err, unix.EACCES):
		// Its owner can open it again, so it gets a second try then, and one in case that was just now.
		s.closed[dir] = true
		if s.watch(path.Dir(dir), unix.IN_ATTRIB) != nil || s.watch(dir, unix.IN_CREATE|unix.IN_MOVED_TO) != nil {
			return nil
		}
	case outOfRoom(err):
		return cannotWatch(dir, "max_user_watches", err)
	case err != nil:
		return nil // it has moved, and another event says where
	}
	entries, _ := s.policy.Host.Files.ReadDir(dir)
	for _, entry := range entries {
		inside := spot.Child(entry.Name)
		if entry.Kind == host.Link || !entry.Kind.IsDir() && inside.Protection(false) == nil {
			continue
		}
		file := path.Join(dir, entry.Name)
		err := s.checkNew(file, inside, false)
		if err == nil && entry.Kind.IsDir() {
			err = s.search(file, inside)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Watcher) granted(name string) bool { return !s.policy.Look(name).Asks() }

// checkNew returns an error for a protected file that no mount covers.
func (s *Watcher) checkNew(file string, spot policy.RuleCursor, mayBeLink bool) error {
	if spot.Protection(mayBeLink) == nil || s.guarded[file] != nil {
		return nil
	}
	// The command can never give a file a protected name, so one that has it now is the host's.
	found, err := openPathFD(file)
	if outOfRoom(err) {
		return cannotWatch(file, "max_user_watches", err)
	} else if err != nil {
		return nil // it has gone or moved, and another event says where
	}
	defer found.close()
	rule := spot.Protection(found.isLink())
	if rule == nil {
		return nil
	}
	withheld := policy.CanWrite
	if rule.Effect == policy.EffectDeny {
		withheld = policy.CanRead
	}
	for _, name := range s.policy.Names(file) {
		// The file gets what its directory has, unless it is a grant and so has a mount of its own.
		if view := s.policy.Look(path.Dir(name)); view.Source != "" && !view.Asks() && view.Access >= withheld && s.policy.Look(name).Grant == view.Grant {
			return appeared(file, rule)
		}
	}
	return nil
}
