package supervise

import (
	"path"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/sandbox/ask"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
	"github.com/cordonc/cordonc/policy"
)

func (w *worker) observe() {
	c := &w.call
	follows := c.flags&unix.AT_SYMLINK_NOFOLLOW == 0
	switch c.op {
	case opOpen:
		op := Read
		switch needs, _ := openNeeds(c.flags, false); {
		case c.flags&unix.O_PATH != 0:
			op = Probe
		case c.flags&unix.O_CREAT != 0 && c.flags&unix.O_EXCL != 0:
			op = Add
		case c.flags&unix.O_CREAT != 0:
			op = Create
		case needs&ask.Write != 0:
			op = Write
		}
		w.observeFile(c.at, op, c.followsLast())
	case opMkdir, opMknod, opSymlink:
		w.observeFile(c.at, Add, false)
	case opLink:
		w.observeFile(c.at, Read, false)
		w.observeFile(c.to, Add, false)
	case opRename:
		w.observeFile(c.at, Remove, false)
		w.observeFile(c.to, Replace, false)
	case opRemove:
		w.observeFile(c.at, Remove, false)
	case opTruncate, opChmod, opChown, opTimes:
		w.observeFile(c.at, Write, follows)
	case opAccess, opStat:
		w.observeFile(c.at, Probe, follows)
	case opExec:
		w.observeFile(c.at, Execute, true)
	case opBind:
		w.observeFile(operand{unix.AT_FDCWD, inner.SocketPath(c.data)}, Bind, false)
		w.observeAddress(Serve)
	case opConnect:
		w.observeFile(operand{unix.AT_FDCWD, inner.SocketPath(c.data)}, Dial, true)
		w.observeAddress(Connect)
	}
}

func (w *worker) observeFile(from operand, op Op, follows bool) {
	if from.path == "" {
		return
	}
	spelled, err := w.absolute(from)
	if err != nil || !path.IsAbs(spelled) || paths.Within(spelled, procDir) {
		return
	}
	attempt := Attempt{Op: op, Process: w.caller.processID(), Path: spelled, Follows: follows}
	if from == w.call.to {
		attempt.From, _ = w.absolute(w.call.at)
	}
	if p, err := w.locate(from, follows); err == nil {
		if p.name == "" || paths.Within(p.path, procDir) {
			return
		}
		attempt.Found, attempt.DirFound = p.exists(), true
		if view := w.look(&p); w.Host != nil && view.Access == policy.NoAccess && view.Rule == nil && (op != Probe || w.isAbsent(&p, view)) {
			attempt.Found, attempt.DirFound = false, false // as with mounts
		}
	}
	w.Observe(attempt)
}

// absolute returns a path as the call spells it, after the name of the directory that it starts from.
func (w *worker) absolute(from operand) (string, error) {
	if path.IsAbs(from.path) {
		return from.path, nil
	}
	dir, err := w.hold(w.caller.file(from.dir))
	if err != nil {
		return "", err
	}
	start, err := w.nameOf(dir)
	return start + "/" + from.path, err
}

func (w *worker) observeAddress(op Op) {
	address, isIP := ipAddress(w.call.data)
	if !isIP || address.Port() == 0 {
		return
	}
	if _, carried := w.gatewayDestination(); carried && op == Connect {
		return // The gateway tells of it.
	}
	// Resolvers connect datagram sockets just to learn of routes.
	if socket, err := w.socket(); err == nil && socket.kind == unix.SOCK_STREAM {
		w.Observe(Attempt{Op: op, Process: w.caller.processID(), Address: unmapped(address)})
	}
}

// processID may be out of date if the thread's id has been reused, so it is good only for a report.
func (c *caller) processID() int {
	if c.process == 0 {
		if state, err := c.status(make([]byte, statusSize)); err == nil {
			c.process = int(state.number("Tgid", 0, 10))
		}
	}
	return c.process
}
