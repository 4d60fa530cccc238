package vendoring

import (
	"errors"
	"path/filepath"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/git/lockfile"
	"github.com/cordonc/cordonc/internal/guard/javascript/pin"
)

// walk follows one of the user's files to all that it takes from git.
type walk struct {
	*session
	// asked says that the user asked about the file, so that its pins are reported.
	asked, update, offline bool
	// only, if set, is the lock to use, and local modules are then left to their own walks.
	only *lockfile.Lock
	err  error

	// seen contains the local files and pins that have been followed, and size is that of their content.
	seen map[visit]bool
	size int
}

type visit struct {
	lock *lockfile.Lock
	name string
}

func (w *walk) follow(file string) error {
	w.seen = map[visit]bool{}
	if kindOf(file) == lockfile.Script {
		w.err = w.script(file)
	} else if w.err = w.localPolicy(file); w.err == nil {
		w.Users = append(w.Users, file)
	}
	return w.err
}

func (w *walk) lockBeside(file string) (*lockfile.Lock, error) {
	if w.only != nil {
		return w.only, nil
	}
	dir, err := w.directory(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	return dir.lock, nil
}

func (w *walk) access() lockfile.Access {
	if w.offline || w.Check {
		return lockfile.Access{}
	}
	return lockfile.Access{Fetcher: w.fetcher, Update: w.update}
}

func (w *walk) report(name, commit string) {
	if w.asked {
		w.Pinned = append(w.Pinned, Pin{name, commit})
	}
}

func (w *walk) script(name string) error {
	lock, err := w.lockBeside(name)
	if err != nil {
		return err
	}
	files, err := pin.Follow(name, lock, w.access())
	for _, file := range files {
		w.report(file.String(), lock.Commit(file))
	}
	if problems, placed := errors.AsType[diag.List](err); placed && w.Check && problems[0].Hint == "" {
		problems[0] = problems[0].WithHint("run: cordonc vendor %s", name)
	}
	return err
}

func (w *walk) isNew(v visit) bool {
	again := w.seen[v]
	w.seen[v] = true
	return !again
}
