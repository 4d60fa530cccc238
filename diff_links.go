package cordonc

import (
	"path"
	"sync/atomic"

	"github.com/cordonc/cordonc/host"
)

// formerLinks is this machine's files, with the links of a repository as they were at a revision.
type formerLinks struct {
	host.FS
	// targets has each link that has changed, with no target if it is new.
	targets map[string]string
	// dirs were on the way to those links. Git removes a directory along with its last entry.
	dirs map[string]bool
	// met is set once a lookup has come across one.
	met atomic.Bool
}

func newFormerLinks(files host.FS, targets map[string]string) *formerLinks {
	f := &formerLinks{FS: files, targets: targets, dirs: map[string]bool{}}
	for link, target := range targets {
		for dir := path.Dir(link); target != "" && !f.dirs[dir]; dir = path.Dir(dir) {
			f.dirs[dir] = true
		}
	}
	return f
}

func (f *formerLinks) Kind(name string) (host.Kind, error) {
	for at := name; at != path.Dir(at); at = path.Dir(at) {
		target, changed := f.targets[at]
		if !changed {
			continue
		}
		if f.met.Store(true); at == name && target != "" {
			return host.Link, nil
		}
		return host.Assumed, nil // The disk would answer for the new link's target.
	}
	kind, err := f.FS.Kind(name)
	if err == nil && kind == host.Missing && f.dirs[name] {
		return host.Dir, nil // A lookup goes no further than a missing directory.
	}
	return kind, err
}

func (f *formerLinks) ReadLink(name string) (string, error) {
	if target := f.targets[name]; target != "" {
		return target, nil
	}
	return f.FS.ReadLink(name)
}

// unchanged gives the old version of a policy the links that it had, and
// reports whether the new one has the same text and reaches no link that has changed.
func (d *baseDiff) unchanged(before, after *Loaded, sameText bool) bool {
	sameText = sameText && !after.loader.ComputesProfile()
	if d.survey == nil || len(d.survey.ChangedLinks) == 0 || !before.Host.Local {
		return sameText
	}
	links := newFormerLinks(before.Host.Files, d.survey.ChangedLinks)
	if before.Host.Files = links; sameText {
		_, _ = compare(before, after) // Only the lookups count.
	}
	return sameText && !links.met.Load()
}
