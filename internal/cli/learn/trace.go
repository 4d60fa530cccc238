package learn

import (
	"errors"
	"net"
	"path"
	"strconv"
	"syscall"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/hostfacts/shebang"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/internal/sandbox/supervise"
	"github.com/cordonc/cordonc/policy"
)

// use is what a command did with a file of the host.
type use struct {
	// before is what was there when the command first touched it.
	before host.Kind
	// looked is for stat and the like. named means that its name was made, removed or replaced.
	looked, read, written, named, dialled bool
}

// Trace gathers what a command does under [Given.Open].
type Trace struct {
	// WithoutMounts is for a host that has no tmpfs to give, so that the policy runs there.
	WithoutMounts bool
	Given         Given

	policy *policy.Resolved
	places
	recent recent
	// files is by path without links, and aliases contains the paths that led to them through links.
	files   map[string]*use
	aliases map[string]string
	// movesWithin has, for each rename or hard link, the directory that contains both names. Neither can cross a mount.
	movesWithin map[string]bool
	// programs are the base names of what was executed.
	programs, hosts, syscalls map[string]bool
	ports                     map[uint16]bool
	// privateHosts are those of hosts whose names led to a private address.
	privateHosts map[string]bool
	// direct is an address that the command reached without the proxy.
	direct string
}

// NewTrace returns the trace for a run under the resolved form of [Given.Open].
func NewTrace(r *policy.Resolved) *Trace {
	return &Trace{
		policy: r, places: placesOf(r), recent: recent{}, files: map[string]*use{}, aliases: map[string]string{}, movesWithin: map[string]bool{},
		programs: map[string]bool{}, hosts: map[string]bool{}, syscalls: map[string]bool{}, ports: map[uint16]bool{},
		privateHosts: map[string]bool{},
	}
}

// Observe takes in an attempt, before it is made.
func (t *Trace) Observe(a supervise.Attempt) {
	if a.Process = 0; t.recent.repeats(a) {
		return
	}
	switch a.Op {
	case supervise.Serve, supervise.Request:
	case supervise.Call, supervise.Nest:
		t.syscalls[a.Syscall] = true
	case supervise.Proxy:
		if to, err := policy.ParseConnect(a.Host); err != nil || a.Refused {
			return
		} else if pattern, _ := to.Pattern(); pattern.IsLoopback() {
			t.ports[to.Port] = true
		} else {
			t.hosts[a.Host] = true
			if address := a.Address.Addr(); address.IsLoopback() {
				t.ports[to.Port] = true
			} else if hostmatch.IsPrivate(address) {
				t.privateHosts[a.Host] = true
			}
		}
	case supervise.Connect:
		if address := a.Address.Addr(); address.IsLoopback() || address.IsUnspecified() {
			t.ports[a.Address.Port()] = true
		} else {
			t.direct = a.Address.String()
		}
	default:
		t.observeFile(a)
	}
}

func (t *Trace) observeFile(a supervise.Attempt) {
	if a.Op == supervise.Bind {
		a.Op = supervise.Add
	}
	if pointless(a.Op, a.Found, a.DirFound) {
		return
	}
	view := viewOf(t.policy, a)
	if a.Op == supervise.Execute {
		t.programs[path.Base(a.Path)] = true
		t.observeInterpreter(view.Source)
	}
	if view.Source == "" || isNoise(view.Source) || isNoise(path.Clean(a.Path)) {
		return
	}
	if from := viewOf(t.policy, supervise.Attempt{Path: a.From}); a.From != "" && from.Source != "" && from.Grant == view.Grant {
		t.observeMove(from.Source, view.Source)
	}
	u := t.files[view.Source]
	if u == nil {
		u = &use{before: t.kind(view.Source)}
		t.files[view.Source] = u
	}
	switch {
	case changesName(a.Op, a.Found):
		u.named = true
	case writes(a.Op):
		u.written = true
	case a.Op == supervise.Dial:
		u.dialled = true
	case a.Op == supervise.Probe:
		u.looked = true
	default:
		u.read = true
	}
	if written := path.Clean(a.Path); written != view.Path && t.policy.Follow(written).Path == view.Path {
		t.aliases[written] = view.Source
	}
}

// observeInterpreter notes a script's interpreter, which the kernel opens with no call to observe.
func (t *Trace) observeInterpreter(program string) {
	if t.kind(program) != host.File {
		return
	}
	if interpreter := shebang.Interpreter(program); path.IsAbs(interpreter) && t.kind(t.locate(interpreter)) == host.File {
		t.Observe(supervise.Attempt{Op: supervise.Execute, Path: interpreter, Follows: true, Found: true, DirFound: true})
	}
}

func (t *Trace) observeMove(from, to string) {
	for dir := range paths.Upward(path.Dir(from)) {
		if paths.Within(path.Dir(to), dir) {
			if path.Dir(from) != path.Dir(to) {
				t.movesWithin[dir] = true
			}
			break
		}
	}
	// A name that is linked to must not get a mount of its own either.
	if u := t.files[from]; u != nil {
		u.written = true
	}
}

// isOwn reports whether the command made the file, or a directory above it.
func (t *Trace) isOwn(file string) bool {
	for dir := range paths.Upward(file) {
		if u := t.files[dir]; u != nil && u.before == host.Missing {
			return true
		}
	}
	return false
}

// isServed reports whether a loopback port is still taken, now that the command's own servers have gone.
func isServed(port uint16) bool {
	for _, address := range []string{"127.0.0.1", "::1"} {
		listener, err := net.Listen("tcp", net.JoinHostPort(address, strconv.Itoa(int(port))))
		if err == nil {
			_ = listener.Close()
		} else if isTaken(err) {
			return true
		}
	}
	return false
}

// isTaken counts a port that only root may take as taken, for the command cannot have served it.
func isTaken(err error) bool {
	return errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, syscall.EACCES)
}
