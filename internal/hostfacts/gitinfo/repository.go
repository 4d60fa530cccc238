// Package gitinfo reads what git would read of a repository, without running git.
//
// A sandboxed command may have written anything in a work tree, .git included. So
// what is read there only ever adds to what should be protected, and a directory
// elsewhere counts as the repository's only if that directory says so too.
package gitinfo

import (
	"fmt"
	"path"
	"strings"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/policy"
)

const (
	// maxText bounds a configuration file.
	maxText = 4 << 20
	// maxPath is the longest path that git can open.
	maxPath = 4096
)

// Repository is where git keeps a work tree's files. Its paths have no links.
type Repository struct {
	WorkTree string
	// GitDir holds HEAD and the index, and CommonDir the objects, hooks and
	// configuration. They differ in a linked worktree.
	GitDir, CommonDir string

	host host.Host
}

// Plain returns the repository that git init would make in dir.
func Plain(h host.Host, dir string) Repository {
	return Repository{WorkTree: dir, GitDir: path.Join(dir, ".git"), CommonDir: path.Join(dir, ".git"), host: h}
}

// Find returns the repository that git would use in dir, or else [Plain]. It leaves out one
// whose work tree contains the home directory: that is the user's dotfiles, and no project.
func Find(h host.Host, dir string) (Repository, bool) {
	dir, home := follow(h, "/", dir), follow(h, "/", h.Home)
	for top := range paths.Upward(dir) {
		if paths.Within(home, top) {
			break
		}
		// A damaged .git ends the search too, or damaging it would lead to the repository above.
		if kind, _ := h.Files.Kind(path.Join(top, ".git")); kind != host.Missing {
			r := Repository{WorkTree: top, GitDir: follow(h, top, ".git"), host: h}
			if named, isFile := strings.CutPrefix(r.line(r.GitDir), "gitdir: "); isFile {
				r.GitDir = follow(h, top, named)
			}
			r.CommonDir = follow(h, r.GitDir, r.line(r.GitDir+"/commondir"))
			return r, true
		}
	}
	return Plain(h, dir), false
}

// Doubt says why the repository must not be granted to a command in dir, or returns "".
func (r Repository) Doubt(dir string) string {
	dotGit := path.Join(r.WorkTree, ".git")
	switch kind, _ := r.host.Files.Kind(r.GitDir); {
	case !kind.IsDir():
		return dotGit + " does not lead to a directory"
	case r.GitDir != r.CommonDir && !r.isLinkedWorktree():
		return r.CommonDir + " does not list " + r.WorkTree + " as one of its worktrees"
	case r.GitDir == r.CommonDir && r.GitDir != dotGit && !r.namesWorkTree():
		return r.GitDir + " does not name " + r.WorkTree + " in core.worktree"
	}
	dir = follow(r.host, "/", dir)
	if dir == r.WorkTree {
		return ""
	}
	// Otherwise removing a project's own .git would give it the repository above.
	inside := paths.Rebase(dir, r.WorkTree, "/")[1:] + "/"
	for name := range r.Tracked(MaxIndex) {
		if strings.HasPrefix(string(name), inside) {
			return ""
		}
	}
	return "the repository at " + r.WorkTree + " tracks no file under " + dir
}

// isLinkedWorktree reports whether GitDir is an entry of CommonDir that points back, and that the work tree cannot have forged.
func (r Repository) isLinkedWorktree() bool {
	back := r.line(r.GitDir + "/gitdir")
	return path.Dir(r.GitDir) == path.Join(r.CommonDir, "worktrees") && !paths.Within(r.GitDir, r.WorkTree) &&
		path.Base(back) == ".git" && follow(r.host, r.GitDir, path.Dir(back)) == r.WorkTree
}

// namesWorkTree reports whether GitDir points back, as a submodule's does.
func (r Repository) namesWorkTree() bool {
	named := readConfig(r.host, r.GitDir+"/config").last("core.worktree")
	return named != "" && len(named) <= maxPath && follow(r.host, r.GitDir, named) == r.WorkTree && !paths.Within(r.WorkTree, r.GitDir)
}

// line returns the text of a file that names another. Messages show it, so it is never read through a link.
func (r Repository) line(file string) string {
	text, _ := r.host.Files.ReadFile(file, maxText) // Git cannot use what cannot be read.
	line, _, _ := strings.Cut(strings.TrimRight(string(text), "\r\n"), "\x00")
	return line[:min(len(line), maxPath)]
}

func read(h host.Host, file string) ([]byte, error) {
	// Some of the kernel's files look regular, and never end.
	if file = follow(h, "/", file); paths.Within(file, "/proc") || paths.Within(file, "/sys") {
		return nil, fmt.Errorf("%s is not a regular file", file)
	}
	return h.Files.ReadFile(file, maxText)
}

// follow returns where a name leads from dir.
func follow(h host.Host, dir, name string) string {
	found, _, _ := policy.RealPath(h, from(dir, name))
	return found
}

// from makes a name absolute. It keeps "..", whose meaning depends on links.
func from(dir, name string) string {
	if path.IsAbs(name) {
		return name
	}
	return strings.TrimSuffix(dir, "/") + "/" + name
}
