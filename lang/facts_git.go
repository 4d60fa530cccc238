package lang

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/gitinfo"
	"github.com/cordonc/cordonc/policy"
)

// gitRepository is git_repository(dir).
func gitRepository(s *scope, args []value) cty.Value {
	written, ok := s.path(args[0])
	if !ok {
		return cty.DynamicVal
	}
	s.spend(args[0].at, 4*factSteps)
	dir := written.String()
	if written.InHome() {
		dir = s.Host.Home + dir[1:]
	}
	if !s.Host.Files.Complete() {
		// Nothing can be read on a sketch, so its repository is a plain one.
		if policy.Within(dir, host.ReferenceRoot) {
			dir = host.ReferenceRoot
		}
		return s.plainRepository(dir, true)
	}
	r, found := gitinfo.Find(s.Host, dir)
	if !found {
		return s.plainRepository(dir, false)
	}
	controls, err := r.Controls()
	if err != nil {
		return s.fail(diag.Errorf(cmp.Or(s.call.at, args[0].at), "cannot tell which files make git run programs: %v", err))
	}
	doubt := r.Doubt(dir)
	if doubt != "" {
		warning := diag.Warningf(cmp.Or(s.call.at, args[0].at), "the git repository is not granted: %s", doubt).
			WithHint("if it is this project's, add %q to read_write; its hooks and configuration stay protected", r.CommonDir)
		warning.Detail = "a command in an earlier sandbox could have changed .git to lead there"
		s.warnings.Add(warning)
	}
	return s.repository(r, controls, doubt == "")
}

func (s *scope) plainRepository(dir string, trusted bool) cty.Value {
	gitDir := path.Join(dir, ".git")
	controls := gitinfo.Controls{Files: []string{gitDir + "/config", gitDir + "/config.worktree"}, HookDirs: []string{gitDir + "/hooks"}}
	return s.repository(gitinfo.Repository{WorkTree: dir, GitDir: gitDir, CommonDir: gitDir}, controls, trusted)
}

func (s *scope) repository(r gitinfo.Repository, controls gitinfo.Controls, trusted bool) cty.Value {
	// Relative paths read better, and keep a "*" or "$" in the project's own name from being taken for syntax.
	base, _, _ := policy.RealPath(s.Host, s.dir)
	short := func(name string) string {
		if s.dir != "" && policy.Within(name, base) {
			return strings.TrimSuffix("."+policy.Rebase(name, base, "/"), "/")
		}
		return name
	}
	list := func(names []string) cty.Value {
		for i, name := range names {
			names[i] = short(name)
		}
		return stringTuple(names)
	}
	return cty.ObjectVal(map[string]cty.Value{
		"trusted":         cty.BoolVal(trusted),
		"work_tree":       cty.StringVal(short(r.WorkTree)),
		"git_dir":         cty.StringVal(short(r.GitDir)),
		"common_dir":      cty.StringVal(short(r.CommonDir)),
		"other_worktrees": list(controls.OtherWorktrees),
		"configs":         list(controls.Files),
		"hook_dirs":       list(controls.HookDirs),
	})
}

// gitUser is git_user().
func gitUser(s *scope, _ []value) cty.Value {
	v := s.survey()
	user := gitinfo.User{Configs: []string{"~/.gitconfig"}}
	if s.Host.Local {
		user = gitinfo.FindUser(s.Host, s.root, func(file string) bool {
			_, kind := v.follow(file)
			return kind == host.File
		})
	}
	settings, global := map[string]cty.Value{}, cty.NullVal(cty.String)
	for key, text := range user.Rescued {
		settings[key] = cty.StringVal(text)
	}
	if user.Moved && len(user.Configs) > 0 {
		global = cty.StringVal(user.Configs[len(user.Configs)-1])
	}
	return cty.ObjectVal(map[string]cty.Value{
		"files": stringTuple(slices.Concat(user.Configs, user.Extras)), "global": global, "settings": cty.ObjectVal(settings),
	})
}
