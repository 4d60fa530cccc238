package gitinfo

import (
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/hostfacts/credential"
	"github.com/cordonc/cordonc/policy"
)

// maxIncludeDepth is git's own limit.
const maxIncludeDepth = 10

// User is what a sandbox can safely have of the user's and the system's configuration.
type User struct {
	// Files exist and hold no credential: the configuration, and what it includes or names.
	Files []string
	// Withheld are the system's files that hold a credential. Other grants, such as /usr, may show them.
	Withheld []string
	// Lost are the files and directories that git uses outside a sandbox, and that nothing stands in for.
	Lost []string
	// Env points git to the files.
	Env map[string]string
	// Settings has the values of each key that git in a sandbox would not find in Files, and makes every filter required.
	Settings map[string][]string
}

// source is a configuration file, and how git comes to read it.
type source struct {
	file  string
	depth int
	// applies is false under a condition that is not true.
	applies bool
	// seen is true if git in a sandbox is led to the file.
	seen bool
	// ofRepository files may have been written by a sandbox, so they choose no grant and pass on no value.
	ofRepository bool
}

// userReader gathers a User.
type userReader struct {
	User
	*reader
	repository Repository
	trusted    func(path string) bool
	// filters has each key of a filter that is set.
	filters map[string]bool
	// secret are the files met so far that hold a credential.
	secret []string
}

// FindUser reads the configuration, for a project in dir. It takes only paths for which trusted returns true.
func FindUser(h host.Host, dir string, trusted func(path string) bool) (User, error) {
	r, found := Find(h, dir)
	u := userReader{
		User:   User{Env: map[string]string{}, Settings: map[string][]string{}},
		reader: newReader(h), repository: r, trusted: trusted, filters: map[string]bool{},
	}
	// On macOS the sandbox has another HOME.
	moved := h.OS == host.Darwin || configHome(h) != h.Home+"/.config/git"
	for _, usual := range []setting{{key: "core.attributesfile", value: "/attributes"}, {key: "core.excludesfile", value: "/ignore"}} {
		if file := configHome(h) + usual.value; u.exists(file) && u.grant(file) && moved {
			u.Settings[usual.key] = []string{file}
		}
	}
	u.readSystem()
	files := slices.DeleteFunc(userConfigs(h), func(file string) bool { return !u.exists(file) })
	moved = moved || h.Env["GIT_CONFIG_GLOBAL"] != ""
	for i, file := range files {
		// The variable names only one file.
		seen := !moved || i == len(files)-1
		if u.visit(source{file: file, applies: true, seen: seen}) && moved {
			u.Env["GIT_CONFIG_GLOBAL"] = file
		}
	}
	if found {
		u.visit(source{file: r.CommonDir + "/config", applies: true, seen: true, ofRepository: true})
		u.visit(source{file: r.GitDir + "/config.worktree", applies: true, seen: true, ofRepository: true})
	}
	u.requireFilters()
	return u.User, u.err
}

func (u *userReader) readSystem() {
	for _, file := range systemFiles(u.host, "gitattributes") {
		if !isTrue(u.host.Env["GIT_ATTR_NOSYSTEM"]) && u.exists(file) {
			u.grant(file)
		}
	}
	files := slices.DeleteFunc(systemConfigs(u.host), func(file string) bool { return !u.exists(file) })
	// Git stops at a file that it is refused, so with one of them denied it must look for none.
	for _, file := range files {
		u.visit(source{file: file})
	}
	u.Withheld = slices.Clone(u.secret)
	off := isTrue(u.host.Env["GIT_CONFIG_NOSYSTEM"])
	if off || len(u.Withheld) > 0 {
		u.Env["GIT_CONFIG_NOSYSTEM"] = "1"
	}
	for i, file := range files {
		if u.visit(source{file: file, applies: i == 0 && !off, seen: !off && len(u.Withheld) == 0}) && file == u.host.Env["GIT_CONFIG_SYSTEM"] {
			u.Env["GIT_CONFIG_SYSTEM"] = file
		}
	}
}

// visit reads a file and those that it includes, and reports whether git in a sandbox reads it too.
func (u *userReader) visit(src source) bool {
	if src.depth > maxIncludeDepth || !u.exists(src.file) {
		return false
	}
	if !src.ofRepository && !u.trusted(src.file) {
		if src.applies {
			u.Lost = append(u.Lost, src.file)
		}
		return false
	}
	settings := u.config(src.file)
	if !src.ofRepository {
		if settings.credential() != "" {
			u.secret, src.seen = append(u.secret, src.file), false
		} else if src.seen {
			u.Files = append(u.Files, src.file)
		}
	}
	for _, s := range settings {
		if !s.isInclude() {
			u.take(src, s)
		} else if files := u.included(src.file, s); files != nil {
			next := src
			next.file, next.depth = files[0], src.depth+1
			// The repository's conditions are taken to be true, which can only make more filters required.
			next.applies = src.applies && (src.ofRepository || u.applies(u.repository, s, src.file))
			next.seen = src.seen && (src.ofRepository || !u.missesHome(s))
			u.visit(next)
		}
	}
	return src.seen
}

// namesFile lists the keys that name something of the user's which changes what git does.
var namesFile = []string{
	"blame.ignorerevsfile", "commit.template", "core.attributesfile", "core.excludesfile", "core.hookspath",
	"diff.orderfile", "init.templatedir", "mailmap.file",
}

// take notes one setting. What is passed on wins over every file, so it yields here to a later file that git sees.
func (u *userReader) take(src source, s setting) {
	// Whether the file applies does not affect grants, as a command can switch branches.
	if !src.ofRepository && slices.Contains(namesFile, s.key) {
		// A relative path starts in the work tree.
		if paths := u.named(src.file, ".", s.value); paths != nil && path.IsAbs(paths[0]) && u.exists(paths[0]) && u.grant(paths[0]) && u.missesHome(s) {
			s.value, src.seen = paths[0], false
		}
	}
	if !src.applies {
		return
	}
	if strings.HasPrefix(s.key, "filter.") {
		u.filters[s.key] = s.value != ""
	}
	switch {
	case src.seen:
		delete(u.Settings, s.key)
	case s.bare:
		u.Settings[s.key] = append(u.Settings[s.key], "true")
	case s.credential() == "" && !strings.HasPrefix(s.key, "credential.") && !credential.InFile(s.value):
		u.Settings[s.key] = append(u.Settings[s.key], s.value)
	}
}

// missesHome reports whether a path starts at a home directory that the sandbox does not have.
func (u *userReader) missesHome(s setting) bool {
	return u.host.OS == host.Darwin && strings.HasPrefix(strings.TrimPrefix(s.value, optionalPrefix), "~/")
}

func (u *userReader) exists(name string) bool {
	_, kind, _ := policy.RealPath(u.host, name)
	return kind == host.File || kind == host.Dir
}

// grant adds a file, or a directory of scripts, if that is safe.
func (u *userReader) grant(name string) bool {
	if found := follow(u.host, "/", name); paths.Within(found, u.repository.WorkTree) && found == name {
		return false // The project's own grant decides.
	}
	entries, _ := u.host.Files.ReadDir(follow(u.host, "/", name))
	if !u.trusted(name) || slices.ContainsFunc(entries, func(entry host.Entry) bool {
		text, _ := u.host.Files.ReadFile(follow(u.host, "/", name)+"/"+entry.Name, maxText)
		return credential.InValue(string(text))
	}) {
		u.Lost = append(u.Lost, name)
		return false
	}
	u.Files = append(u.Files, name)
	return true
}

// requireFilters makes git fail where a filter cannot run, as when the sandbox lacks its
// program. Git would otherwise store the file unfiltered, and exit with 0.
func (u *userReader) requireFilters() {
	for key, set := range u.filters {
		dot := strings.LastIndexByte(key, '.')
		filter := key[:dot+1]
		if !set || !slices.Contains([]string{"clean", "smudge", "process"}, key[dot+1:]) {
			continue
		}
		u.Settings[filter+"required"] = []string{"true"}
		// A required filter needs both directions.
		for _, direction := range []string{"clean", "smudge"} {
			if !u.filters[filter+direction] && !u.filters[filter+"process"] {
				u.Settings[filter+direction] = []string{"cat"}
			}
		}
	}
}
