package gitinfo

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// User is what a sandbox can safely have of the user's own configuration.
type User struct {
	// Configs are the global files that exist and hold no credential, the one that wins last.
	Configs []string
	// Extras are the files that those include or name.
	Extras []string
	// Moved is true if git in a sandbox would not look where Configs are.
	Moved bool
	// Rescued has the identity and the file of ignored names, if git in a sandbox may not find them.
	Rescued map[string]string
}

// userReader gathers a User.
type userReader struct {
	User
	host    host.Host
	trusted func(file string) bool
	seen    map[string]bool
	// overridden holds the keys that a condition or the repository may set otherwise.
	overridden map[string]bool
	withheld   bool
}

// FindUser reads the global configuration, for a project in dir. It takes only files for which trusted returns true.
func FindUser(h host.Host, dir string, trusted func(file string) bool) User {
	u := userReader{User: User{Rescued: map[string]string{}}, host: h, trusted: trusted, seen: map[string]bool{}, overridden: map[string]bool{}}
	// On macOS the sandbox has another HOME.
	u.Moved = h.OS == host.Darwin || configHome(h) != h.Home+"/.config/git" || h.Env["GIT_CONFIG_GLOBAL"] != ""
	u.addExtra(configHome(h) + "/attributes")
	if ignore := configHome(h) + "/ignore"; u.addExtra(ignore) {
		u.Rescued["core.excludesfile"] = ignore
	}
	for _, file := range userFiles(h) {
		u.visit(file, &u.Configs, false)
	}
	if r, found := Find(h, dir); found {
		for _, s := range readConfig(h, r.CommonDir+"/config") {
			u.overridden[s.key] = true
		}
	}
	// A rescued setting wins over every file.
	maps.DeleteFunc(u.Rescued, func(key, _ string) bool { return u.overridden[key] || !u.withheld && !u.Moved })
	return u.User
}

func (u *userReader) addExtra(file string) bool {
	if !u.trusted(file) {
		return false
	}
	u.Extras = append(u.Extras, file)
	return true
}

// visit reads a file and those that it includes, and adds it to list unless that is nil.
func (u *userReader) visit(file string, list *[]string, conditional bool) {
	at, _, _ := policy.RealPath(u.host, file)
	if u.seen[at] || len(u.seen) == maxFiles || !u.trusted(file) {
		return
	}
	u.seen[at] = true
	settings := readConfig(u.host, file)
	if list == nil || settings.credential() != "" {
		u.withheld, list = true, nil
	} else {
		*list = append(*list, file)
		list = &u.Extras
	}
	rescue := func(key, value string) {
		u.Rescued[key], u.overridden[key] = value, conditional
	}
	for _, s := range settings {
		switch named := expand(u.host, path.Dir(file), s.value); {
		case s.isInclude():
			u.visit(named, list, conditional || s.key != "include.path")
		case s.key == "user.name" || s.key == "user.email":
			rescue(s.key, s.value)
		case slices.Contains([]string{"core.excludesfile", "core.attributesfile", "commit.template"}, s.key) && u.addExtra(named):
			rescue(s.key, named)
		}
	}
}

func configHome(h host.Host) string {
	return from("/", cmp.Or(h.Env["XDG_CONFIG_HOME"], h.Home+"/.config")) + "/git"
}

func userFiles(h host.Host) []string {
	if named := h.Env["GIT_CONFIG_GLOBAL"]; path.IsAbs(named) {
		return []string{named}
	}
	return []string{configHome(h) + "/config", h.Home + "/.gitconfig"}
}
