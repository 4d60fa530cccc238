package gitinfo

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// Controls are the paths that decide which programs git runs, whether or not they exist.
type Controls struct {
	// Files are the configuration files, with all that they include under any condition,
	// and the file system monitor and templates that they name.
	Files []string
	// HookDirs are the default directory, and every value of core.hooksPath.
	HookDirs []string
	// HookedTrees are the work trees in which a hook manager may look for its files: the
	// repository's own, and those of its submodules and other worktrees that have hooks.
	HookedTrees []string
	// OtherWorktrees are the entries of the repository's other linked worktrees.
	OtherWorktrees []string
}

// Controls returns those of the repository, and those that its submodules have outside
// their own git directories. It fails if it cannot be sure to have them all.
func (r Repository) Controls() (Controls, error) {
	g := gatherer{reader: newReader(r.host), Controls: Controls{HookDirs: []string{r.CommonDir + "/hooks"}, HookedTrees: []string{r.WorkTree}}}
	if !r.host.Files.Complete() {
		g.Files = []string{r.CommonDir + "/config", r.GitDir + "/config.worktree"}
		return g.Controls, nil
	}
	if kind, _ := r.host.Files.Kind(r.GitDir + "/commondir"); kind != host.Missing && kind != host.File {
		return Controls{}, fmt.Errorf("%s/commondir is a %s", r.GitDir, kind)
	}
	g.shared = append(userConfigs(r.host), systemConfigs(r.host)...)
	g.gather(r)
	modules := r.GitDir + "/modules"
	g.gatherSubmodules(modules)
	g.OtherWorktrees = slices.DeleteFunc(g.subdirs(r.CommonDir+"/worktrees"), func(dir string) bool { return dir == r.GitDir })
	for _, dir := range g.OtherWorktrees {
		// Those elsewhere are outside the project.
		if back := g.named(dir, dir, r.line(dir+"/gitdir")); back != nil {
			if top := follow(r.host, "/", path.Dir(back[0])); paths.Within(top, r.WorkTree) {
				g.gather(Repository{WorkTree: top, GitDir: dir, CommonDir: r.CommonDir})
			}
		}
	}
	if g.err != nil {
		return Controls{}, g.err
	}

	// /dev/null is the usual way to name nothing.
	idle := func(name string) bool {
		return paths.Within(name, modules) && !strings.Contains(name, "..") || paths.Within(follow(r.host, "/", name), "/dev")
	}
	g.Files, g.HookDirs = slices.DeleteFunc(g.Files, idle), slices.DeleteFunc(g.HookDirs, idle)
	return g.Controls, nil
}

// Shadows returns where a new .git would make [Find] stop short of the repository, on its way up from dir.
func (r Repository) Shadows(dir string) (names []string) {
	for below := range paths.Upward(follow(r.host, "/", dir)) {
		if kind, _ := r.host.Files.Kind(below + "/.git"); kind == host.Missing && below != r.WorkTree && paths.Within(below, r.WorkTree) {
			names = append(names, below+"/.git")
		}
	}
	return names
}

// gatherer fills in Controls.
type gatherer struct {
	Controls
	*reader
	// shared are the user's and the system's files.
	shared      []string
	directories int
}

func (g *gatherer) add(list *[]string, names ...string) {
	for _, name := range names {
		if len(*list) == maxFiles && g.err == nil {
			g.err = fmt.Errorf("git's configuration names more than the limit of %d files", maxFiles)
		}
		if g.err == nil && !slices.Contains(*list, name) {
			*list = append(*list, name)
		}
	}
}

// gather adds the files of one work tree, and what they name.
func (g *gatherer) gather(r Repository) {
	hooks, _ := g.host.Files.ReadDir(r.CommonDir + "/hooks")
	hooked := slices.ContainsFunc(hooks, func(hook host.Entry) bool { return !strings.HasSuffix(hook.Name, ".sample") })
	files := append(slices.Clone(g.shared), r.CommonDir+"/config", r.GitDir+"/config.worktree")
	for i := 0; i < len(files); i++ {
		g.add(&g.Files, files[i])
		for _, s := range g.config(files[i]) {
			switch {
			case s.key == "core.hookspath":
				// The hooks of a push into the repository start in its git directory.
				g.add(&g.HookDirs, append(g.named(files[i], r.WorkTree, s.value), g.named(files[i], r.GitDir, s.value)...)...)
				hooked = true
			case s.key == "init.templatedir", s.key == "core.fsmonitor" && strings.Contains(s.value, "/") && !strings.ContainsAny(s.value, " $"):
				g.add(&g.Files, g.named(files[i], r.WorkTree, s.value)...)
			case s.isInclude():
				g.add(&files, g.included(files[i], s)...)
			}
		}
	}
	if hooked {
		g.add(&g.HookedTrees, r.WorkTree)
	}
}

func (g *gatherer) gatherSubmodules(modules string) {
	for pending := g.subdirs(modules); len(pending) > 0 && g.err == nil; pending = pending[1:] {
		dir := pending[0]
		if kind, _ := g.host.Files.Kind(dir + "/HEAD"); kind == host.Missing {
			pending = append(pending, g.subdirs(dir)...)
			continue
		}
		pending = append(pending, g.subdirs(dir+"/modules")...)
		if top := g.config(dir + "/config").last("core.worktree"); g.named(dir, dir, top) != nil {
			g.gather(Repository{WorkTree: follow(g.host, dir, top), GitDir: dir, CommonDir: dir})
		}
	}
}

func (g *gatherer) subdirs(dir string) (dirs []string) {
	entries, _ := g.host.Files.ReadDir(dir) // Most repositories have neither worktrees nor submodules.
	for _, entry := range entries {
		if entry.Kind == host.Dir {
			dirs = append(dirs, dir+"/"+entry.Name)
		}
	}
	if g.charge(&g.directories, len(dirs), maxFiles, dir, "directories"); g.err != nil {
		return nil
	}
	slices.Sort(dirs)
	return dirs
}

func (s setting) isInclude() bool {
	return s.key == "include.path" || strings.HasPrefix(s.key, "includeif.") && strings.HasSuffix(s.key, ".path")
}
