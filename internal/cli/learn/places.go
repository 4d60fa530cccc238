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

// outermost sorts paths, and drops those that lie under another.
func outermost(list []string) []string {
	return paths.Outermost(list, func(name string) string { return name })
}
