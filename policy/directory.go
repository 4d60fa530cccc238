package policy

import (
	"strings"

	"github.com/cordonc/cordonc/internal/base/paths"
)

// Directory looks at the names in one directory, without going over the way to it each time.
type Directory struct {
	r    *Resolved
	path string
	// grant shows what is in the directory under the same path on the host, or is nil. state is the rules' there.
	grant *ResolvedGrant
	state state
}

// Directory returns the directory at a clean absolute path without links.
func (r *Resolved) Directory(path string) Directory {
	d := Directory{r: r, path: path}
	if grant, spelled := r.enclosing(path); grant != nil && grant.Source == spelled {
		d.grant, d.state = grant, r.rules.at(path)
	}
	return d
}

// Look is [Resolved.Look], and quicker if the path lies directly in d.
func (d Directory) Look(path string) View {
	if d.grant == nil || path == "/" || paths.Parent(path) != d.path || d.r.grantAt[d.r.Fold(path)] != nil {
		return d.r.Look(path)
	}
	view := View{Path: path, Source: path, Grant: d.grant, Granted: d.grant.accessTo(path)}
	return view.under(d.r.rules.step(d.state, path[strings.LastIndexByte(path, '/')+1:]))
}
