package gitinfo

import (
	"cmp"
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// Exposure is how a repository's own configuration fares in a sandbox.
type Exposure struct {
	// Credential is the kind of the first secret that can be read there, or "".
	Credential string
	// Hidden are the includes, attributes, ignore files and hooks that exist and cannot be read. Git skips them in silence.
	Hidden []string
}

// Exposure reads the configuration as far as a sandbox can. It gives readable only paths without links.
func (r Repository) Exposure(readable func(path string) bool) (e Exposure) {
	if !readable(follow(r.host, "/", r.CommonDir+"/config")) {
		return e
	}
	rd := newReader(r.host)
	shown := func(name string) bool {
		found, kind, _ := policy.RealPath(r.host, name)
		if kind != host.File && kind != host.Dir {
			return false
		}
		if !readable(found) && !slices.Contains(e.Hidden, found) {
			e.Hidden = append(e.Hidden, found)
		}
		return readable(found)
	}
	hooks := r.CommonDir + "/hooks"
	files := []string{r.CommonDir + "/config", r.GitDir + "/config.worktree"}
	for i := 0; i < len(files); i++ {
		if !shown(files[i]) {
			continue
		}
		for _, s := range rd.config(files[i]) {
			e.Credential = cmp.Or(e.Credential, s.credential())
			switch s.key {
			case "core.hookspath":
				hooks = first(rd.named(files[i], r.WorkTree, s.value))
			case "core.attributesfile", "core.excludesfile":
				shown(first(rd.named(files[i], r.WorkTree, s.value)))
			}
			if !s.isInclude() {
				continue
			}
			// A file under a condition may not be missed, but can still show a secret.
			if file := first(rd.included(files[i], s)); len(files) < maxFiles && !slices.Contains(files, file) && (s.key == "include.path" || readable(follow(r.host, "/", file))) {
				files = append(files, file)
			}
		}
	}
	if shown(hooks) {
		entries, _ := r.host.Files.ReadDir(follow(r.host, "/", hooks))
		for _, entry := range entries[:min(len(entries), maxFiles)] {
			if entry.Kind == host.Link {
				shown(hooks + "/" + entry.Name)
			}
		}
	}
	slices.Sort(e.Hidden)
	return e
}

// first returns the first path, or one that names nothing.
func first(paths []string) string { return append(paths, "/dev/null")[0] }
