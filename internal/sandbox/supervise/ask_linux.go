package supervise

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/sandbox/ask"
	"github.com/cordonc/cordonc/policy"
)

// question is the result of a call that needs the user's answer.
type question struct{ ask.Question }

func (q *question) Error() string { return q.String() }

// await asks the user, unless the caller has gone by its turn. The call is then served afresh. An
// answer is about a path without links, so it does not help a call that has come to mean another file.
func (w *worker) await(q *question) error {
	put := func() {
		w.asking.Lock()
		defer w.asking.Unlock()
		if w.listener.waiting(w.call.id) {
			// A popup must not inherit this thread's umask.
			var asked sync.WaitGroup
			asked.Go(func() { w.Answers.Ask(w.ctx, q.Question) })
			asked.Wait()
		}
	}
	if !w.standAside(put) {
		put()
	}
	if w.ctx.Err() != nil {
		return unix.EACCES
	}
	return errRetry
}

// approve returns nil if the policy or the user allows access to a path that an ask block shows.
func (w *worker) approve(action string, view policy.View, needs ask.Needs, isDir bool) error {
	for need, access := range [...]policy.Access{ask.Read: policy.CanRead, ask.Write: policy.CanWrite} {
		if needs&ask.Needs(need) == 0 {
			continue
		}
		switch verdict, _ := w.Policy.AskVerdict(view, access, isDir); verdict {
		case policy.Deny:
			return unix.EACCES
		case policy.Allow:
			needs &^= ask.Needs(need)
		}
	}
	if needs == 0 {
		return nil
	}
	open, refused := w.Answers.Recall(view.Path, needs)
	switch {
	case refused:
		return unix.EACCES
	case open == 0:
		return nil
	}
	q := ask.Question{Program: w.caller.program(), Action: action, Subject: view.Path, Needs: open, Dir: view.Path}
	if !isDir && view.Path != view.Grant.Path {
		q.Dir = path.Dir(view.Path)
	}
	return &question{q}
}

// allowReadingBack spares the user a question about a new file, which holds nothing but what the command puts there.
func (w *worker) allowReadingBack(p *place) {
	view := w.look(p)
	if verdict, _ := w.Policy.AskVerdict(view, policy.CanRead, false); view.Asks() && verdict == policy.Ask {
		w.Answers.Allow(p.path, ask.Read)
	}
}

// moveToHost swaps the place's file, or else its directory, for the same on the host's own mount, which
// is writable. Such a directory must never reach the command: ".." would lead it anywhere.
func (w *worker) moveToHost(p *place) error {
	held, name := &p.file, p.path
	if p.file < 0 {
		held, name = &p.dir, path.Dir(name)
	}
	fd, err := w.hold(w.openPath(unix.AT_FDCWD, name, unix.O_NOFOLLOW, 0))
	if err != nil {
		return err
	}
	inside, _ := w.stat(*held, "")
	if outside, _ := w.stat(fd, ""); !inside.sameFile(outside) {
		return unix.ESTALE
	}
	*held = fd
	return nil
}

// approveRename returns nil if a rename inside an ask block may be made, and gets the places ready for that.
func (w *worker) approveRename(from, to *place) error {
	if leadsToGrant(w.Policy, from.path) || leadsToGrant(w.Policy, to.path) && (to.exists() || from.kind != unix.S_IFREG) {
		// From the host's side, nothing protects the sandbox's mount points.
		return unix.EBUSY
	}
	err := w.approveMove(from.dir, from.name, from.path, to.path, from.isDir())
	if err == nil && w.call.has(unix.RENAME_EXCHANGE) {
		err = w.approveMove(to.dir, to.name, to.path, from.path, to.isDir())
	}
	for _, p := range []*place{from, to} {
		if err == nil {
			err = w.moveToHost(p)
		}
	}
	return err
}

// access answers whether a file can be written. The read-only mount would say no,
// and an editor would then never try.
func (w *worker) access() error {
	c := &w.call
	if c.mode&unix.W_OK == 0 && w.Host == nil {
		return errContinue
	}
	p, err := w.findOperand(!c.has(unix.AT_SYMLINK_NOFOLLOW))
	if err != nil {
		return err
	}
	view := w.look(&p)
	switch {
	case !view.Asks() && w.Host != nil:
		return w.accessOnHost(&p, view)
	case !view.Asks(), c.mode&unix.W_OK == 0:
		return errContinue
	}
	if verdict, _ := w.Policy.AskVerdict(view, policy.CanWrite, p.isDir()); verdict == policy.Deny {
		return unix.EACCES
	}
	if err := w.moveToHost(&p); err != nil {
		return err
	}
	return unix.Faccessat2(p.file, "", c.mode, unix.AT_EACCESS|unix.AT_EMPTY_PATH)
}

// approveMove covers all that a directory holds. Moving a file needs leave to read it, which its new name may give.
func (w *worker) approveMove(parent int, name, from, to string, isDir bool) error {
	if err := w.approve("rename", w.Policy.Look(from), ask.Read|ask.Write, isDir); err != nil {
		return err
	}
	if err := w.approve("rename "+strconv.Quote(from)+" to", w.Policy.Look(to), ask.Write, false); err != nil || !isDir {
		return err
	}
	return eachEntry(parent, name, func(dir int, entry fs.DirEntry) error {
		return w.approveMove(dir, entry.Name(), path.Join(from, entry.Name()), path.Join(to, entry.Name()), entry.IsDir())
	})
}

// leadsToGrant reports whether a path of the host lies on the way to a grant, even an absent one.
// Whoever could make it a link could choose what a later run is granted.
func leadsToGrant(r *policy.Resolved, hostPath string) bool {
	leads := func(m policy.ResolvedGrant) bool {
		return paths.Within(m.Path, hostPath) || m.Source != "" && paths.Within(m.Source, hostPath) ||
			slices.ContainsFunc(slices.Concat(m.Links, m.SourceLinks), func(link policy.Link) bool { return paths.Within(link.Path, hostPath) })
	}
	return slices.ContainsFunc(r.Entries, leads) || slices.ContainsFunc(r.AskRoots, leads)
}
