package toolconfig

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/hostfacts/credential"
)

const npmPrefix = "npm_config_"

func npmrcFiles(m Machine) []string {
	global := cmp.Or(m.Env["npm_config_globalconfig"], m.Env["NPM_CONFIG_GLOBALCONFIG"])
	if _, node := m.Program("node"); global == "" && node == "/usr/bin/node" {
		global = "/etc/npmrc"
	} else if global == "" && node != "" {
		global = path.Join(node, "../../etc/npmrc")
	}
	return []string{global, cmp.Or(m.Env["npm_config_userconfig"], m.Env["NPM_CONFIG_USERCONFIG"], m.Home+"/.npmrc")}
}

func isScope(name string) bool { return strings.HasPrefix(name, npmPrefix+"@") }

// adjustNpm puts the registries in a file: no variable can carry a scope's, and pnpm from 11 reads none of npm's variables.
func adjustNpm(m Machine, c *Config) {
	const file = "npmrc"
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		if isScope(name) || name == npmPrefix+"registry" {
			fmt.Fprintf(&text, "%s=%q\n", strings.TrimPrefix(name, npmPrefix), c.Env[name])
			c.Env["pnpm_config_npmrc_auth_file"] = path.Join(m.Cache, file)
		}
		if isScope(name) {
			delete(c.Env, name)
			// In place of the installation's npmrc rather than the user's, which a policy may grant.
			c.Env[npmPrefix+"globalconfig"] = path.Join(m.Cache, file)
		}
	}
	if text.Len() > 0 {
		c.Copies[file] = text.String()
	}
	// Before 11, pnpm reads only npm's spelling, of which npm itself warns.
	if mayUseOldPnpm(m) {
		c.Env[npmPrefix+"store_dir"] = path.Join(m.Cache, "pnpm-store")
	}
}

func mayUseOldPnpm(m Machine) bool {
	inProject := func(name string) bool {
		return slices.ContainsFunc(m.ProjectDirs, func(dir string) bool {
			kind, _ := m.Files.Kind(path.Join(dir, name))
			return kind == host.File
		})
	}
	if inProject("pnpm-lock.yaml") {
		return true
	}
	_, pnpm := m.Program("pnpm")
	return path.Base(pnpm) == "pnpm.cjs" && !inProject("package-lock.json")
}

// adjustDeno spells the registry's variable as Deno does, and adds that of JSR.
func adjustDeno(m Machine, c *Config) {
	if registry, set := c.Env[npmPrefix+"registry"]; set {
		c.Env = map[string]string{"NPM_CONFIG_REGISTRY": registry}
	}
	if jsr := credential.WithoutLogins(m.Env["JSR_URL"]); jsr != "" && !credential.InFile(jsr) {
		c.Env["JSR_URL"] = jsr
	}
}
