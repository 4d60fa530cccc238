package supervise

import (
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/hostfacts/gitinfo"
	"github.com/cordonc/cordonc/policy"
)

// gitState is what the supervisor keeps about git, whose steps it follows by the locks that git takes.
type gitState struct {
	// configuring guards locks and keepers, which are by the host's name for a configuration.
	configuring sync.Mutex
	locks       map[string]*configLock
	keepers     map[string]*gitinfo.Bookkeeper

	// checkouts has a *checkout for each thread that has locked an index, by its id.
	checkouts sync.Map
	// saved counts the descriptors that they hold.
	saved atomic.Int64
}

func (g *gitState) close() {
	for _, lock := range g.locks {
		lock.release()
	}
	g.dropCheckouts(func(*checkout) bool { return true })
}

// serveWithGit is serve, with what git needs to work beside protected files.
func (w *worker) serveWithGit() error {
	c := &w.call
	if c.op == opOpen && w.Judges == Opens && c.onlyReads() && strings.HasSuffix(c.at.path, "/info/exclude") {
		return w.openExcludes()
	}
	makes := c.op == opOpen && c.has(unix.O_CREAT) || c.op == opMkdir || c.op == opSymlink
	if w.Judges < Writes || !makes && c.op != opRemove && c.op != opRename && c.op != opChmod {
		return w.serve()
	}
	if strings.HasSuffix(c.at.path, policy.GitLockSuffix) {
		if served, err := w.serveGitLock(); served {
			return err
		}
	}
	if underWay := w.git.checkoutOf(c.thread); underWay != nil && (makes || c.op == opRemove) {
		return w.serveInCheckout(underWay)
	}
	return w.serve()
}

// serveGitLock serves the call if it is about a lock that calls for more than serve does.
func (w *worker) serveGitLock() (served bool, err error) {
	c := &w.call
	p, err := w.locate(c.at, false)
	takes := c.op == opOpen && c.has(unix.O_CREAT|unix.O_EXCL)
	if err != nil || p.mount == nil || p.slash != "" || !takes && c.op != opRemove && c.op != opRename && c.op != opChmod {
		return false, nil
	}
	switch view := w.look(&p); {
	case view.Source == "" || view.Asks():
	case w.Policy.ProtectsOnlyAs(view, policy.GitLockFile):
		return w.serveConfigLock(&p, view)
	case p.name == "index.lock" && c.op != opChmod:
		return true, w.serveIndexLock(&p)
	case takes && w.branchesForWorktree(&p):
		w.Warn(diag.Warningf(diag.Range{}, "git cannot add a worktree in the sandbox").WithHint("add it outside, and start a sandbox in it"))
		return true, unix.EROFS
	}
	return false, nil
}

// branchesForWorktree reports whether "git worktree add" is making its branch, which it would leave behind when
// it is refused the worktree.
func (w *worker) branchesForWorktree(lock *place) bool {
	gitDir, _, isBranch := strings.Cut(lock.path, "/refs/heads/")
	if !isBranch || w.Policy.Look(gitDir+"/worktrees/new").Access == policy.CanWrite {
		return false
	}
	args := w.parentGitArguments()
	return len(args) > 1 && args[0] == "worktree" && args[1] == "add"
}

func (w *worker) parentGitArguments() []string {
	state, _ := w.caller.status(w.buffer[:])
	return gitArguments(int(state.number("PPid", 0, 10)))
}

// gitArguments returns the subcommand and its arguments, if the process is git.
// The command can forge them, so they must never decide that it gets more access.
func gitArguments(pid int) []string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	args := strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
	for i := 1; i < len(args) && path.Base(args[0]) == "git"; i++ {
		if !strings.HasPrefix(args[i], "-") {
			return args[i:]
		}
		if slices.Contains([]string{"-c", "-C", "--git-dir", "--work-tree", "--namespace"}, args[i]) {
			i++
		}
	}
	return nil
}
