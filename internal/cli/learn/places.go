package learn

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/remedy"
	"github.com/cordonc/cordonc/internal/sandbox/supervise"
	"github.com/cordonc/cordonc/policy"
)

// noise is what C libraries and runtimes look at on their own, and do without.
const noise = `/proc /sys/fs/cgroup /sys/fs/selinux /sys/kernel/mm /sys/devices/system /etc/selinux /etc/locale.alias
	/etc/ld.so.preload /etc/host.conf /etc/gai.conf /etc/resolv.conf /run/nscd /var/run/nscd /run/systemd/userdb /dev/console`

func isNoise(name string) bool { return paths.WithinAny(name, strings.Fields(noise)) }

// places knows the host's directories.
type places struct {
	files  host.FS
	locate func(string) string
	home   string
}

func placesOf(r *policy.Resolved) places {
	return places{r.Host.Files, r.Locator(), r.Locator()(r.Host.Home)}
}

func (p places) kind(hostPath string) host.Kind {
	kind, _ := p.files.Kind(hostPath)
	return kind
}

func (p places) isBroad(dir string) bool { return remedy.IsBroad(dir, p.home) }

func (p places) fromHome(name string) string { return remedy.FromHome(name, p.home) }

// isSpellable reports whether a grant can name the path.
func isSpellable(name string) bool {
	return utf8.ValidString(name) && policy.New().ReadOnly(name).Validate() == nil
}

// fewLines is how long a list of paths may be and still get read.
const fewLines = 24

// gather returns few paths that cover the given ones: a directory that is not too broad takes the place of several of its entries.
func gather(list []string, tooBroad func(dir string) bool) []string {
	const several = 3
	list = outermost(list)
	for threshold := several; ; {
		entries := map[string]int{}
		for _, name := range list {
			entries[path.Dir(name)]++
		}
		maps.DeleteFunc(entries, func(dir string, count int) bool { return count < threshold || tooBroad(dir) })
		switch {
		case len(entries) > 0:
			list, threshold = outermost(slices.AppendSeq(list, maps.Keys(entries))), several
		case len(list) <= fewLines || threshold == 1:
			return list
		default:
			threshold--
		}
	}
}

func writes(op supervise.Op) bool { return supervise.Write <= op && op <= supervise.Replace }

// changesName reports whether an operation needs the file's directory to be writable.
func changesName(op supervise.Op, exists bool) bool {
	return writes(op) && op != supervise.Write && (op != supervise.Create || !exists)
}

// pointless reports whether an operation fails, or changes nothing, outside a sandbox too.
func pointless(op supervise.Op, exists, dirExists bool) bool {
	switch op {
	case supervise.Add:
		return exists || !dirExists
	case supervise.Create, supervise.Replace:
		return !dirExists
	}
	return !exists
}

// viewOf is [policy.Resolved.Follow] for an attempt that may be about a link itself.
func viewOf(r *policy.Resolved, a supervise.Attempt) policy.View {
	dir, name := path.Split(strings.TrimRight(a.Path, "/"))
	if a.Follows || name == "" || name == "." || name == ".." {
		return r.Follow(a.Path)
	}
	return r.Look(path.Join(r.Follow(dir).Path, name))
}

// recent holds the attempts that were seen lately, so that a loop costs no time and no memory.
type recent map[supervise.Attempt]bool

func (r recent) repeats(a supervise.Attempt) bool {
	const remembered = 1 << 14
	if r[a] {
		return true
	} else if len(r) == remembered {
		clear(r)
	}
	r[a] = true
	return false
}

// outermost sorts paths, and drops those that lie under another.
func outermost(list []string) []string {
	return paths.Outermost(list, func(name string) string { return name })
}
