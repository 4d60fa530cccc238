package supervise

import (
	"errors"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/sandbox/inner"
)

const procDir = "/proc"

// sandboxIDs returns the ids of the caller's process and thread in the sandbox.
func (w *worker) sandboxIDs() (process, thread int) {
	state, _ := w.caller.status(w.buffer[:])
	return int(state.number("NStgid", w.inSandbox(), 10)), int(state.number("NSpid", w.inSandbox(), 10))
}

func (w *worker) isCaller(id int) bool {
	process, thread := w.sandboxIDs()
	return id != 0 && (id == process || id == thread)
}

func (w *worker) isInSandbox(id int) bool {
	inside, _ := inner.Descends(id, w.stagePID)
	return inside
}

// crossInProc is [lookup.cross] for a link of /proc. The supervisor may look into processes
// that the caller may not, so it follows only the caller's own, and leaves the others to the stage.
func (l *lookup) crossInProc(link string, cause error) (string, error) {
	id, entry := inner.ProcessEntry(link)
	isOwn := id != 0 && l.isCaller(id)
	descriptor, isDescriptor := strings.CutPrefix(entry, "fd/")
	switch {
	case !errors.Is(cause, unix.ELOOP) && (!isOwn || !isDescriptor):
		return "", cause
	case link == procDir+"/self":
		process, _ := l.sandboxIDs()
		return strconv.Itoa(process), nil
	case link == procDir+"/thread-self":
		process, thread := l.sandboxIDs()
		return strconv.Itoa(process) + "/task/" + strconv.Itoa(thread), nil
	case !paths.Within(link, procDir):
		return "", unix.EACCES // the host's, which a mount shows
	case id == 0:
		return l.readLink(l.at, path.Base(link))
	case l.call.resolve&unix.RESOLVE_NO_MAGICLINKS != 0:
		return "", unix.ELOOP
	case l.call.resolve != 0:
		return "", unix.EXDEV
	case !isOwn:
		return "", l.move(l.stage.Open(link, unix.O_PATH))
	case !isDescriptor:
		return "", l.move(unix.Openat(l.at, path.Base(link), unix.O_PATH|unix.O_CLOEXEC, 0))
	}
	fd, err := strconv.ParseUint(descriptor, 10, 31)
	if err != nil || l.move(l.caller.file(int(fd))) != nil {
		return "", unix.ENOENT
	}
	return "", nil
}

// openInProc opens a file of /proc as the caller could have.
func (w *worker) openInProc(p *place) (int, error) {
	flags := w.call.flags
	id, entry := inner.ProcessEntry(p.path)
	isOwn := id != 0 && w.isCaller(id)
	isNumber := func(name string) bool { return strings.Trim(name, "0123456789") == "" }
	switch {
	case !paths.Within(p.path, procDir) && slices.ContainsFunc(paths.Split(p.path[len(p.mount.view.Path):]), isNumber):
		return -1, unix.EACCES // a process of the host
	case w.Host != nil && id != 0 && !isOwn && !w.isInSandbox(id):
		return -1, unix.EACCES
	case entry == "mem" && !isOwn && restrictsTracing() && !w.mayTrace(id):
		return -1, unix.EACCES
	case entry == "comm" && isOwn && !w.call.onlyReads():
		// The sandbox's /proc is read-only, but this is how threads get their names.
		return w.hold(w.caller.openThreadName(path.Base(path.Dir(p.path)), w.inSandbox(), flags&unix.O_ACCMODE))
	}
	fd, err := w.hold(w.stage.Open(p.path, flags))
	if errors.Is(err, unix.EACCES) && isOwn && w.call.onlyReads() {
		// A process may look into itself even if it is not dumpable. The stage may not, but the supervisor may.
		return w.reopen(p.file, flags)
	}
	return fd, err
}

// restrictsTracing reports whether Yama lets a process trace only its descendants, which for the stage are all.
func restrictsTracing() bool { return yamaScope() != "" && yamaScope() != "0" }

func yamaScope() string {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	return strings.TrimSpace(string(scope))
}

// mayTrace reports whether a process of the sandbox descends from the caller, or is traced by it.
func (w *worker) mayTrace(id int) bool {
	process, thread := w.sandboxIDs()
	for target := id; id > 1; {
		file, err := unix.Openat(w.sandboxRoot, "proc/"+strconv.Itoa(id)+"/status", unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil {
			return false
		}
		n, _ := unix.Read(file, w.buffer[:])
		_ = unix.Close(file)
		state := status(w.buffer[:max(n, 0)])
		if tracer := int(state.number("TracerPid", 0, 10)); id == target && tracer != 0 && (tracer == process || tracer == thread) {
			return true
		}
		if id = int(state.number("PPid", 0, 10)); id == process {
			return id != 0
		}
	}
	return false
}
