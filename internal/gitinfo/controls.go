package gitinfo

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// maxFiles bounds how many files and directories are gathered for one repository.
const maxFiles = 4096

// Controls are the paths that decide which programs git runs, whether or not they exist.
type Controls struct {
	// Files are the configuration files, with all that they include under any condition.
	Files []string
	// HookDirs are the default directory, and every value of core.hooksPath.
	HookDirs []string
	// OtherWorktrees are the entries of the repository's other linked worktrees.
	OtherWorktrees []string
}

// Controls returns those of the repository, and those that its submodules have outside
// their own git directories. It fails if it cannot be sure to have them all.
func (r Repository) Controls() (Controls, error) {
	c := Controls{HookDirs: []string{r.CommonDir + "/hooks"}}
	if !r.host.Files.Complete() {
		c.Files = []string{r.CommonDir + "/config", r.GitDir + "/config.worktree"}
		return c, nil
	}
	shared := append(userFiles(r.host), from("/", cmp.Or(r.host.Env["GIT_CONFIG_SYSTEM"], "/etc/gitconfig")))
	err := c.gather(r.host, r.WorkTree, append(shared, r.CommonDir+"/config", r.GitDir+"/config.worktree"))

	modules := r.GitDir + "/modules"
	for pending, visited := subdirs(r.host, modules), 0; len(pending) > 0 && err == nil; visited++ {
		dir := pending[0]
		if visited == maxFiles {
			err = fmt.Errorf("%s holds more than the limit of %d directories", modules, maxFiles)
		} else if kind, _ := r.host.Files.Kind(dir + "/HEAD"); kind == host.Missing {
			pending = append(pending, subdirs(r.host, dir)...)
		} else {
			pending = append(pending, subdirs(r.host, dir+"/modules")...)
			if top := readConfig(r.host, dir+"/config").last("core.worktree"); top != "" {
				err = c.gather(r.host, follow(r.host, dir, top), append(slices.Clone(shared), dir+"/config"))
			}
		}
		pending = pending[1:]
	}

	// /dev/null is the usual way to name nothing.
	idle := func(name string) bool {
		return policy.Within(name, modules) && !strings.Contains(name, "..") || policy.Within(follow(r.host, "/", name), "/dev")
	}
	c.Files, c.HookDirs = slices.DeleteFunc(c.Files, idle), slices.DeleteFunc(c.HookDirs, idle)
	c.OtherWorktrees = slices.DeleteFunc(subdirs(r.host, r.CommonDir+"/worktrees"), func(dir string) bool { return dir == r.GitDir })
	return c, err
}

// gather adds the files of one work tree, and what they name.
func (c *Controls) gather(h host.Host, workTree string, files []string) error {
	add := func(list *[]string, name string) {
		if !slices.Contains(*list, name) {
			*list = append(*list, name)
		}
	}
	for i := 0; i < len(files); i++ {
		add(&c.Files, files[i])
		text, err := read(h, files[i], maxText)
		if _, kind, _ := policy.RealPath(h, files[i]); err != nil && (kind == host.File || kind == host.Pipe) {
			return err
		}
		for _, s := range parseConfig(string(text)) {
			switch {
			case s.value == "":
			case s.key == "core.hookspath":
				add(&c.HookDirs, expand(h, workTree, s.value))
			case s.isInclude():
				dir, _ := path.Split(files[i])
				add(&files, expand(h, follow(h, "/", dir), s.value))
			}
			if len(files)+len(c.Files)+len(c.HookDirs) > maxFiles {
				return fmt.Errorf("%s names more than the limit of %d files", files[i], maxFiles)
			}
		}
	}
	return nil
}

func subdirs(h host.Host, dir string) (dirs []string) {
	entries, _ := h.Files.ReadDir(dir) // Most repositories have neither worktrees nor submodules.
	for _, entry := range entries {
		if entry.Kind == host.Dir {
			dirs = append(dirs, dir+"/"+entry.Name)
		}
	}
	slices.Sort(dirs)
	return dirs
}

// expand returns the absolute path that a setting's value names. Other users' homes are taken to lie beside the caller's.
func expand(h host.Host, dir, value string) string {
	if rest, inHome := strings.CutPrefix(value, "~/"); inHome {
		return from(h.Home, rest)
	}
	if rest, inOtherHome := strings.CutPrefix(value, "~"); inOtherHome {
		return from(path.Dir(path.Join("/", h.Home)), rest)
	}
	return from(dir, value)
}

func (s setting) isInclude() bool {
	return s.key == "include.path" || strings.HasPrefix(s.key, "includeif.") && strings.HasSuffix(s.key, ".path")
}
