// Package toolconfig carries the settings of package managers into a sandbox, without their credentials.
//
// Files that are meant to hold tokens are never shown. The settings in them that change
// a tool's results are listed by name, and become the variables that the tool also reads,
// or else a copy of the file in the sandbox's cache.
package toolconfig

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/hostfacts/credential"
	"github.com/cordonc/cordonc/policy"
)

const maxFileBytes = 64 << 10

// Machine is a host, and what can be trusted on it.
type Machine struct {
	host.Host
	// Follow returns where a path leads, unless a sandbox could have chosen that.
	Follow func(name string) (string, host.Kind)
	// Program returns a program's name on PATH, and where that leads.
	Program func(name string) (onPath, found string)
	// ProjectDirs lead from the top of the project down to the current directory. They have no links.
	ProjectDirs []string
	// Cache is the directory that the project's sandboxes can write.
	Cache string
}

// Config is what a sandbox gets of a tool's configuration.
type Config struct {
	Env   map[string]string
	Files []string
	// Copies has the text of files by their names in the cache. One without text is to be removed.
	Copies map[string]string
	Lost   []Loss
}

// Loss is a file or setting that cannot be passed on. It holds no value.
type Loss struct{ What, Remedy string }

// Tool says where a tool keeps its settings, and which of them matter.
type Tool struct {
	// hidden returns the files that may hold tokens, the one that wins last.
	hidden func(Machine) []string
	// project is the name of such a file in a project. It wins over them.
	project string
	// parse returns the settings in one, under the names of their variables.
	parse func(text string) map[string]string
	// prefix starts the name of each variable.
	prefix string
	// passed are the rest of those names, between spaces. Each may have a "*" at one end.
	passed string
	// shown returns the files to grant whole, if they hold no credential and the tool will find them.
	shown func(Machine) []shownFile
	// hasCredential judges such a file, in place of [credential.InFile].
	hasCredential func(text string) bool
	// copied returns the files of which the sandbox gets a filtered copy.
	copied func(Machine) []copiedFile
	// takesScopes is true if adjust passes on npm's "@scope:registry", which no variable can carry.
	takesScopes bool
	// adjust adds what the tool needs only in a sandbox.
	adjust func(m Machine, c *Config)
}

type shownFile struct {
	path string
	// found is false if the tool in a sandbox will not look there.
	found bool
}

// Read returns the tool's configuration on a machine.
func (t Tool) Read(m Machine) Config {
	c := Config{Env: map[string]string{}, Copies: map[string]string{}}
	if t.hasCredential == nil {
		t.hasCredential = credential.InFile
	}
	if t.copied != nil {
		for _, file := range t.copied(m) {
			c.copy(m, file)
		}
	}
	if t.shown != nil {
		for _, file := range t.shown(m) {
			switch text, exists := c.read(m, file.path); {
			case !exists || strings.TrimSpace(text) == "":
			case t.hasCredential(text):
				c.lose(file.path, "it contains a credential; move that to a variable, and name the variable in pass_env")
			case !file.found:
				c.lose(file.path, "the tool does not look there in a sandbox; copy what the project needs to the project's own configuration")
			default:
				c.Files = append(c.Files, file.path)
			}
		}
	}
	var settings map[string]setting
	if t.hidden != nil {
		settings = t.settings(m, &c)
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		s := settings[name]
		value := credential.WithoutLogins(s.value)
		switch {
		case !isVariable(name, value) && (!t.takesScopes || !isScope(name)):
			c.lose(fmt.Sprintf("%q of %s", strings.TrimPrefix(name, t.prefix), s.origin),
				"no variable can carry it; set it in the project's own configuration, and write any token there as ${NAME}")
		case credential.InFile(value) || strings.Contains(value, "${"):
			c.lose(fmt.Sprintf("%q of %s", strings.TrimPrefix(name, t.prefix), s.origin),
				"it may contain a token; set it in the project's own configuration, or export "+name+" without one")
		default:
			c.Env[name] = value
		}
	}
	if t.adjust != nil {
		t.adjust(m, &c)
	}
	return c
}

// isVariable reports whether a setting can be one. Shells drop variables with other names.
func isVariable(name, value string) bool {
	return value != nested && !strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !isAlphanumeric(r) })
}

type setting struct{ value, origin string }

// settings returns those that matter and that the tool would not find in a sandbox.
func (t Tool) settings(m Machine, c *Config) map[string]setting {
	settings := map[string]setting{}
	take := func(origin string, found map[string]string) {
		for name, value := range found {
			if t.passes(name) {
				settings[name] = setting{value, origin}
			}
		}
	}
	for _, file := range t.hidden(m) {
		if text, exists := c.read(m, file); exists {
			take(file, t.parse(text))
		}
	}
	for _, dir := range m.ProjectDirs {
		file := path.Join(dir, t.project)
		// A sandbox may have made a link there, to have a hidden file read.
		if found, kind, _ := policy.RealPath(m.Host, file); t.project == "" || found != file || kind != host.File {
			continue
		}
		content, _ := m.Files.ReadFile(file, maxFileBytes)
		if text := decode(content); credential.InFile(text) {
			take(file, t.parse(text)) // The secrets preset hides it.
		} else {
			// A variable would win over the file. One that agrees stays, in case the tool does not read this file.
			for name, value := range t.parse(text) {
				if value != settings[name].value || !isVariable(name, value) {
					delete(settings, name)
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Env)) {
		// npm takes its variables in either case.
		if spelled := strings.ToLower(name); m.Env[name] != "" && t.prefix == npmPrefix {
			take("the environment", map[string]string{spelled: m.Env[name]})
		} else if m.Env[name] != "" && strings.HasPrefix(name, t.prefix) {
			take("the environment", map[string]string{name: m.Env[name]})
		}
	}
	return settings
}

func (t Tool) passes(name string) bool {
	name, prefixed := strings.CutPrefix(name, t.prefix)
	if !prefixed {
		return false
	}
	for pattern := range strings.FieldsSeq(t.passed) {
		start, end, wild := strings.Cut(pattern, "*")
		if name == pattern || wild && strings.HasPrefix(name, start) && strings.HasSuffix(name, end) {
			return true
		}
	}
	return false
}

// read returns the text of one of the user's files.
func (c *Config) read(m Machine, file string) (text string, exists bool) {
	if _, kind, _ := policy.RealPath(m.Host, file); !path.IsAbs(file) || kind != host.File {
		return "", false
	}
	found, kind := m.Follow(file)
	if kind != host.File {
		c.lose(file, "it leads into the project, where a command could have changed it; keep it elsewhere")
		return "", false
	}
	content, err := m.Files.ReadFile(found, maxFileBytes)
	if err != nil && !errors.Is(err, fs.ErrPermission) {
		c.lose(file, err.Error())
	}
	return decode(content), err == nil
}

func (c *Config) lose(what, remedy string) { c.Lost = append(c.Lost, Loss{what, remedy}) }

// configDir is the user's directory of configuration, and whether a sandbox has it in the same place.
func (m Machine) configDir() (dir string, usual bool) {
	dir = cmp.Or(m.Env["XDG_CONFIG_HOME"], m.Home+"/.config")
	return dir, dir == m.Home+"/.config" && m.keepsHome()
}

// keepsHome reports whether HOME is the same in a sandbox.
func (m Machine) keepsHome() bool { return m.OS != host.Darwin }
