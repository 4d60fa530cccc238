package gitinfo

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/host"
)

// optionalPrefix marks a path that may be missing. Git before 2.52 takes it for part of the name.
const optionalPrefix = ":(optional)"

// expand returns every absolute path that a setting's value may name. The first is what today's git takes.
func expand(h host.Host, dir, value string) (paths []string) {
	if len(value) > maxPath || value == "" {
		return nil
	}
	name, optional := strings.CutPrefix(value, optionalPrefix)
	if rest, installed := strings.CutPrefix(name, "%(prefix)/"); installed {
		for _, prefix := range prefixes(h) {
			paths = append(paths, from(prefix, rest))
		}
	} else if rest, inHome := strings.CutPrefix(name, "~"); inHome {
		user, rest, _ := strings.Cut(rest, "/")
		paths = append(paths, strings.TrimSuffix(homeOf(h, user)+"/"+rest, "/"))
	} else if name != "" {
		paths = append(paths, from(dir, name))
	}
	if optional {
		paths = append(paths, from(dir, value))
	}
	return paths
}

// homeOf returns a user's home directory. That of a user whom /etc/passwd lacks is taken to lie beside the caller's.
func homeOf(h host.Host, user string) string {
	if user == "" {
		return h.Home
	}
	accounts, _ := read(h, "/etc/passwd")
	for line := range strings.Lines(string(accounts)) {
		if strings.HasPrefix(line, user+":") {
			if fields := strings.Split(line, ":"); len(fields) == 7 && path.IsAbs(fields[5]) {
				return fields[5]
			}
		}
	}
	return from(path.Dir(path.Join("/", h.Home)), user)
}

// prefixes returns where the git on PATH may be installed: above its file, and above
// its link, which is where Homebrew keeps etc. The system's own git comes last.
func prefixes(h host.Host) (dirs []string) {
	for dir := range strings.SplitSeq(h.Env["PATH"], ":") {
		if kind, _ := h.Files.Kind(dir + "/git"); path.IsAbs(dir) && (kind == host.File || kind == host.Link) {
			dirs = []string{path.Join(follow(h, dir, "git"), "../.."), path.Dir(follow(h, "/", dir))}
			break
		}
	}
	return slices.Compact(append(dirs, "/usr"))
}

// systemFiles returns the places where git may look for a file of the system, the likeliest first.
func systemFiles(h host.Host, name string) (files []string) {
	for _, prefix := range prefixes(h) {
		if prefix == "/usr" {
			prefix = "/"
		}
		if file := path.Join(prefix, "etc", name); !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files
}

// BuiltInConfigs returns where the git on PATH may look for the system's configuration, unless a variable names another file.
func BuiltInConfigs(h host.Host) []string { return systemFiles(h, "gitconfig") }

func systemConfigs(h host.Host) []string {
	if named := h.Env["GIT_CONFIG_SYSTEM"]; path.IsAbs(named) {
		return []string{named}
	}
	return BuiltInConfigs(h)
}

func configHome(h host.Host) string {
	return from("/", cmp.Or(h.Env["XDG_CONFIG_HOME"], h.Home+"/.config")) + "/git"
}

func userConfigs(h host.Host) []string {
	if named := h.Env["GIT_CONFIG_GLOBAL"]; path.IsAbs(named) {
		return []string{named}
	}
	return []string{configHome(h) + "/config", h.Home + "/.gitconfig"}
}

// isTrue reads a boolean as git does.
func isTrue(value string) bool {
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(value))
}
