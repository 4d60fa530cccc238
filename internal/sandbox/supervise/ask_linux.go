package supervise

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/sandbox/ask"
	"github.com/cordonc/cordonc/policy"
)

// errParked is the result of a call that is to be served again once the user has answered.
var errParked = errors.New("a question is open")

// asked reports whether only an ask block shows the place.
func (s *Supervisor) asked(p place) bool { return s.asks && s.Policy.Look(p.path).Asks() }

// look returns what the policy says of the place, by the way that it was reached.
func (s *Supervisor) look(p place) policy.View { return s.Policy.Look(p.path).Carrying(p.carried) }

// carriedTo returns the rule that the links on a path bring to the place where it ends, or nil.
func (s *Supervisor) carriedTo(p place, c *call, from operand) *policy.Rule {
	spelled, err := s.absolute(c, from)
	if err != nil {
		return nil
	}
	if view := s.Policy.Follow(spelled); view.Path == p.path {
		return view.Rule
	}
	return nil
}

// grantedToLandlock reports whether a grant can have a Landlock rule. Its rights would
// flow down into an ask block's directory, where nothing could take them back.
func grantedToLandlock(r *policy.Resolved, grant *policy.ResolvedGrant) bool {
	return !slices.ContainsFunc(r.AskRoots, func(root policy.ResolvedGrant) bool { return paths.Within(root.Path, grant.Path) })
}

// lacksLandlockRule reports whether the command may have a place although no Landlock rule covers
// it: scratch space around an ask block's directory, or an empty directory on the way to a mount.
func (s *Supervisor) lacksLandlockRule(view policy.View, p place) bool {
	if view.Grant == nil {
		return sameMount(p.dir, s.sandboxRoot)
	}
	return view.Private() && view.Access > policy.NoAccess && !grantedToLandlock(s.Policy, view.Grant)
}

// approve returns nil if the policy or the user allows access to a path that an ask block shows.
func (s *Supervisor) approve(c *call, action string, view policy.View, needs ask.Needs, isDir bool) error {
	for need, access := range [...]policy.Access{ask.Read: policy.CanRead, ask.Write: policy.CanWrite} {
		if needs&ask.Needs(need) == 0 {
			continue
		}
		switch verdict, _ := s.Policy.AskVerdict(view, access, isDir); verdict {
		case policy.Deny:
			return unix.EACCES
		case policy.Allow:
			needs &^= ask.Needs(need)
		}
	}
	if needs == 0 {
		return nil
	}
	switch open, refused := s.Answers.Recall(view.Path, needs); {
	case refused:
		return unix.EACCES
	case open == 0:
		return nil
	case !s.questionOpen:
		q := ask.Question{Action: action, Subject: view.Path, Needs: open, Dir: view.Path}
		if !isDir && view.Path != view.Grant.Path {
			q.Dir = path.Dir(view.Path)
		}
		q.Program, _ = s.readLink(c.caller.proc, "exe")
		s.askInBackground(q)
	}
	return errParked
}

// askInBackground asks the user, and wakes the serving thread with the answer.
func (s *Supervisor) askInBackground(q ask.Question) {
	s.questionOpen = true
	s.background.Go(func() {
		s.Answers.Ask(s.ctx, q)
		signal(s.answered)
	})
}

// approveExisting is approve for a change to an existing file. If an ask block shows
// the place, it is moved from the read-only mount to the host's own.
func (s *Supervisor) approveExisting(p *place, c *call, action string, needs ask.Needs) error {
	if !s.asked(*p) {
		return nil
	}
	kind := p.kind()
	if kind == 0 {
		return unix.ENOENT
	}
	if err := s.approve(c, action, s.look(*p), needs, kind == unix.S_IFDIR); err != nil {
		return err
	}
	return p.moveToHost()
}

// approveNew is approveExisting for a name to be made.
func (s *Supervisor) approveNew(p *place, c *call, isLink bool) error {
	switch {
	case !s.asked(*p):
		return nil
	case p.kind() != 0:
		return unix.EEXIST
	case isLink && leadsToGrant(s.Policy, p.path):
		return unix.EACCES
	}
	action := map[operation]string{opOpen: "create", opMkdir: "make the directory", opMknod: "create", opSymlink: "make the link", opLink: "make the link"}[c.op]
	if err := s.approve(c, action, s.look(*p), ask.Write, false); err != nil {
		return err
	}
	return p.moveToHost()
}

// moveToHost swaps the place's descriptor for the same file on the host's own mount, which
// is writable. Such a directory must never reach the command: ".." would lead it anywhere.
func (p *place) moveToHost() error {
	name := p.path
	if p.name != "" && p.name != "." {
		name = path.Dir(name)
	}
	fd, err := unix.Openat2(unix.AT_FDCWD, name, &unix.OpenHow{Flags: unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return err
	}
	// The top of the ask block's tree is the host's, but the directory that holds it may not be.
	if !sameFile(p.dir, fd, "") && !sameFile(p.dir, fd, p.name) {
		_ = unix.Close(fd)
		return unix.ESTALE
	}
	p.close()
	p.dir = fd
	return nil
}

// sameFile reports whether a name means one file in two directories.
func sameFile(a, b int, name string) bool {
	const flags = unix.AT_EMPTY_PATH | unix.AT_SYMLINK_NOFOLLOW
	var first, second unix.Stat_t
	return unix.Fstatat(a, name, &first, flags) == nil && unix.Fstatat(b, name, &second, flags) == nil && first.Dev == second.Dev && first.Ino == second.Ino
}

// openNeeds returns what an open asks for, and the word for that.
func openNeeds(flags int, isDir bool) (ask.Needs, string) {
	switch mode := flags & unix.O_ACCMODE; {
	case mode == unix.O_WRONLY:
		return ask.Write, "write"
	case mode != unix.O_RDONLY || flags&unix.O_TRUNC != 0:
		return ask.Read | ask.Write, "read and write"
	case isDir:
		return ask.Read, "list"
	}
	return ask.Read, "read"
}

func (s *Supervisor) openAsked(c *call, p place, view policy.View) error {
	kind, creates := p.kind(), c.flags&unix.O_CREAT != 0
	p.seen = kind
	needs, action := openNeeds(c.flags, kind == unix.S_IFDIR)
	switch {
	case kind == 0 && !creates:
		return errContinue
	case c.flags&unix.O_TMPFILE == unix.O_TMPFILE:
		return unix.EOPNOTSUPP // a file with no name cannot be asked about, and programs have a way without
	case kind != 0 && creates && c.flags&unix.O_EXCL != 0:
		return unix.EEXIST
	case kind == unix.S_IFDIR && (creates || needs != ask.Read):
		return unix.EISDIR
	case kind != 0 && kind != unix.S_IFDIR && (c.flags&unix.O_DIRECTORY != 0 || p.slash != ""):
		return unix.ENOTDIR
	case kind != 0 && kind != unix.S_IFREG && kind != unix.S_IFDIR && kind != unix.S_IFIFO:
		return errContinue
	case c.onlyReads() && view.Rule == nil && s.inTree(p.path, kind == unix.S_IFDIR):
		return errContinue
	case kind == unix.S_IFIFO || kind != 0 && needs == ask.Read:
		// The read-only mount will do.
		if err := s.approve(c, action, view, needs, kind == unix.S_IFDIR); err != nil {
			return err
		}
		c.flags &^= unix.O_CREAT
		return s.openExisting(c, p)
	}

	var err error
	if p.dir, err = duplicate(p.dir); err != nil {
		return err
	}
	defer func() { p.close() }()
	if kind != 0 {
		if err := s.approveExisting(&p, c, action, needs); err != nil {
			return err
		}
		c.flags &^= unix.O_CREAT
		return s.openWritable(c, p)
	}
	if err := s.approveNew(&p, c, false); err != nil {
		return err
	}
	if err := s.adoptUmask(c); err != nil {
		return err
	}
	err = s.openFor(c, p, unix.O_EXCL)
	if verdict, _ := s.Policy.AskVerdict(view, policy.CanRead, false); errors.Is(err, errAnswered) && verdict == policy.Ask {
		// It holds nothing but what the command puts there.
		s.Answers.Allow(p.path, ask.Read)
	}
	return err
}

// openWritable makes sure of a regular file, which the host may have swapped since it was judged.
func (s *Supervisor) openWritable(c *call, p place) error {
	file, err := p.pin()
	if err != nil {
		return err
	}
	defer unix.Close(file)
	if (place{dir: file}).kind() != unix.S_IFREG {
		return unix.ESTALE
	}
	fd, err := unix.Openat(s.ownFiles, strconv.Itoa(file), c.flags&^unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return s.listener.give(c.id, fd, c.flags)
}

func (s *Supervisor) renameAsked(c *call, from, to *place) error {
	replaces := to.kind() != 0
	switch {
	case replaces && c.flags&unix.RENAME_NOREPLACE != 0:
		return unix.EEXIST
	case leadsToGrant(s.Policy, from.path) || leadsToGrant(s.Policy, to.path) && (replaces || from.kind() != unix.S_IFREG):
		// From the host's side, nothing protects the sandbox's mount points.
		return unix.EBUSY
	case s.containsTree(from.path) || c.flags&unix.RENAME_EXCHANGE != 0 && s.containsTree(to.path):
		return unix.EXDEV // mv then copies it, which leaves the rule behind
	}
	err := s.approveMove(c, from.dir, from.name, from.path, to.path, from.kind() == unix.S_IFDIR)
	if err == nil && replaces && c.flags&unix.RENAME_EXCHANGE != 0 {
		err = s.approveMove(c, to.dir, to.name, to.path, from.path, to.kind() == unix.S_IFDIR)
	}
	for _, p := range []*place{from, to} {
		if err == nil {
			err = p.moveToHost()
		}
	}
	if err != nil {
		return err
	}
	return unix.Renameat2(from.dir, from.spelled(), to.dir, to.spelled(), uint(c.flags))
}

// approveMove covers all that a directory holds. Moving a file needs leave to read it, which its new name may give.
func (s *Supervisor) approveMove(c *call, parent int, name, from, to string, isDir bool) error {
	if err := s.approve(c, "rename", s.Policy.Look(from), ask.Read|ask.Write, isDir); err != nil {
		return err
	}
	if err := s.approve(c, "rename "+strconv.Quote(from)+" to", s.Policy.Look(to), ask.Write, false); err != nil || !isDir {
		return err
	}
	return eachEntry(parent, name, func(dir int, entry fs.DirEntry) error {
		return s.approveMove(c, dir, entry.Name(), path.Join(from, entry.Name()), path.Join(to, entry.Name()), entry.IsDir())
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
