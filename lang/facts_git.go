package lang

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/hostfacts/gitinfo"
	"github.com/cordonc/cordonc/policy"
)

// gitRepositories is git_repositories(dir). With null it looks from the file's own directory, and
// trusts what it finds only if the command starts there too: a policy that is kept elsewhere, such
// as among the user's dotfiles, is not about the repository that holds it.
func gitRepositories(s *scope, args []value) cty.Value {
	at, dir := cmp.Or(s.call.at, args[0].at), cmp.Or(s.dir, ".")
	if !args[0].IsNull() {
		written, ok := s.path(args[0])
		if !ok {
			return cty.DynamicVal
		}
		if dir = written.String(); written.InHome() {
			dir = s.Host.Home + dir[1:]
		}
	}
	s.spend(at, 8*factSteps)
	if !s.machine.Files.Complete() {
		// Nothing can be read on a sketch, so its repository is a plain one.
		if paths.Within(dir, s.Host.Project()) {
			dir = s.Host.Project()
		}
		if !slices.Contains(s.Host.PlainRepositories, dir) {
			s.Host.PlainRepositories = append(slices.Clip(s.Host.PlainRepositories), dir)
		}
		return cty.TupleVal([]cty.Value{s.describeRepository(gitinfo.Plain(s.machine, dir), true, true, at)})
	}

	r, exists := gitinfo.Find(s.machine, dir)
	cwd, _, _ := policy.RealPath(s.machine, s.Host.Cwd)
	elsewhere := args[0].IsNull() && !paths.Within(cwd, r.WorkTree)
	trusted := exists && !elsewhere
	if trusted {
		trusted = s.vouchFor(r, dir, at)
	}
	var all []cty.Value
	// With no repository, only a project is kept from having one made: the directory of a shared policy may be the home.
	home, _, _ := policy.RealPath(s.machine, s.Host.Home)
	current, inRepository := gitinfo.Find(s.machine, cwd)
	inRepository = inRepository && args[0].IsNull()
	if exists || !paths.Within(home, r.WorkTree) && (elsewhere || !inRepository) {
		all = append(all, s.describeRepository(r, exists, trusted, at))
	}
	// The protections of a repository would freeze one that lies in it, or shares its files.
	if inRepository && (!exists || elsewhere && !paths.Within(r.WorkTree, current.WorkTree) && current.CommonDir != r.CommonDir) {
		all = append(all, s.describeRepository(current, true, false, at))
	}
	return cty.TupleVal(all)
}

// vouchFor reports whether the repository can be granted to a project in dir, and warns if not.
func (s *scope) vouchFor(r gitinfo.Repository, dir string, at diag.Range) bool {
	doubt := r.Doubt(dir)
	if doubt != "" {
		warning := diag.Warningf(at, "the git repository is not granted: %s", doubt).
			WithHint("if it is this project's, add %q to read_write; its hooks and configuration stay protected", r.CommonDir)
		warning.Detail = "a command in an earlier sandbox could have changed .git to lead there"
		s.warnings.Add(warning)
	}
	return doubt == ""
}

func (s *scope) describeRepository(r gitinfo.Repository, exists, trusted bool, at diag.Range) cty.Value {
	controls, err := r.Controls()
	if err != nil {
		return s.fail(diag.Errorf(at, "cannot tell which files make git run programs: %v", err))
	}
	short := s.shortener()
	list := func(names []string) cty.Value {
		for i, name := range names {
			names[i] = short(name)
		}
		return stringTuple(names)
	}
	return cty.ObjectVal(map[string]cty.Value{
		"exists":          cty.BoolVal(exists),
		"trusted":         cty.BoolVal(trusted),
		"work_tree":       cty.StringVal(short(r.WorkTree)),
		"git_dir":         cty.StringVal(short(r.GitDir)),
		"common_dir":      cty.StringVal(short(r.CommonDir)),
		"other_worktrees": list(controls.OtherWorktrees),
		"configs":         list(controls.Files),
		"hooked_trees":    list(controls.HookedTrees),
		"shadows":         list(append(r.Shadows(s.root), r.Shadows(s.Host.Cwd)...)),
		"hook_dirs":       list(controls.HookDirs),
	})
}

// shortener returns a function that makes paths in the file's directory relative. Those
// read better, and keep a "*" or "$" in the project's own name from being taken for syntax.
func (s *scope) shortener() func(string) string {
	base, _, _ := policy.RealPath(s.machine, s.dir)
	return func(name string) string {
		if s.dir != "" && paths.Within(name, base) {
			return strings.TrimSuffix("."+paths.Rebase(name, base, "/"), "/")
		}
		return name
	}
}

// gitUser is git_user().
func gitUser(s *scope, _ []value) cty.Value {
	v := s.survey()
	user := gitinfo.User{Files: []string{
		"/etc/gitconfig", "/etc/gitattributes", "~/.gitconfig", "~/.config/git/attributes", "~/.config/git/ignore",
	}}
	if s.Host.Local {
		var err error
		user, err = gitinfo.FindUser(s.machine, s.root, func(name string) bool {
			_, kind := v.follow(name)
			return kind != host.Missing
		})
		if err != nil {
			return s.fail(diag.Errorf(s.call.at, "cannot read git's configuration: %v", err))
		}
	}
	slices.Sort(user.Lost)
	for _, name := range slices.Compact(user.Lost) {
		warning := diag.Warningf(s.call.at, "git may run without %s, and give other results", name).
			WithHint("keep it outside the project, and free of passwords and tokens")
		warning.Detail = "it contains a credential, or leads into the project, where a command could have changed it"
		s.warnings.Add(warning)
	}
	settings, repeated := map[string]string{}, []cty.Value{}
	for _, key := range slices.Sorted(maps.Keys(user.Settings)) {
		values := user.Settings[key]
		settings[key] = values[len(values)-1]
		for _, earlier := range values[:len(values)-1] {
			repeated = append(repeated, stringObject(map[string]string{"key": key, "value": earlier}))
		}
	}
	global := cty.NullVal(cty.String)
	if file, set := user.Env["GIT_CONFIG_GLOBAL"]; set {
		global = cty.StringVal(file)
	}
	return cty.ObjectVal(map[string]cty.Value{
		"files": stringTuple(user.Files), "withheld": stringTuple(user.Withheld), "global": global, "env": stringObject(user.Env),
		"settings": stringObject(settings), "repeated": cty.TupleVal(repeated),
	})
}
