package policy

import (
	"fmt"
	"slices"
	"sync"

	"github.com/cordonc/cordonc/internal/base/paths"
)

// LocateScript returns the path without links of a script or helper, which eval reads outside
// the sandbox and quotes in messages. A link that a sandboxed command could have made must
// therefore lead to a file that the policy shows anyway.
func (r *Resolved) LocateScript(name string) (string, error) {
	var links []string
	var endsInLink bool
	follow := func(path string) (string, error) {
		return trace(paths.Split(path), func(path string, rest []string) hop {
			target, err := r.Host.Files.ReadLink(path)
			if err != nil {
				return hop{path: path}
			}
			links, endsInLink = append(links, path), endsInLink || len(rest) == 0
			return hop{path, target}
		})
	}
	// The run that made a link may have had another policy, so the project counts as writable.
	cwd, _ := follow(r.Host.Cwd)
	exposed := []string{cwd}
	for _, source := range r.Policy.Sources {
		exposed = append(exposed, paths.Parent(source.String()))
	}
	exposed = slices.DeleteFunc(exposed, func(dir string) bool { return dir == "/" })
	for _, grant := range r.Grants {
		if grant.Kind == ReadWrite && grant.Source != "" {
			exposed = append(exposed, grant.Source)
		}
	}

	if name == "" || name[0] != '/' {
		name = cwd + "/" + name
	}
	links, endsInLink = nil, false
	path, err := follow(name)
	if view := r.Look(path); err != nil || view.Source == path && view.Access >= CanRead {
		return path, err
	}
	for _, link := range links {
		if endsInLink || paths.WithinAny(link, exposed) {
			return "", fmt.Errorf("a link leads to %s, which the policy does not grant; a sandboxed command could have made the link, so name that file itself if you mean it", path)
		}
	}
	return path, nil
}

// ForWorker returns the policy under which eval starts a worker: with other limits, and in "/", because
// a runtime may load code from where it starts. With readOnly, the worker can change no file of the host:
// writable grants are read-only, and what would be asked about is refused. Private scratch space stays.
func (r *Resolved) ForWorker(limits Limits, readOnly bool) *Resolved {
	worker := *r
	worker.Limits, worker.WorkingDir = limits, "/"
	if readOnly {
		grants := slices.Clone(r.Grants)
		for i := range grants {
			if grants[i].Kind == ReadWrite {
				grants[i].Kind = ReadOnly
			}
		}
		worker.AskRoots, worker.AskRules, worker.supervised = nil, nil, nil
		worker.setGrants(grants)
	} else if r.supervised != nil {
		worker.supervised = sync.OnceValue(func() *Resolved { return r.supervised().ForWorker(limits, false) })
	}
	return &worker
}
