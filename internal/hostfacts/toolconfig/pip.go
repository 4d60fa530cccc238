package toolconfig

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/host"
)

// avoidTrustService has pip on macOS verify certificates itself. From 24.2 it asks trustd, which
// stays closed because it can carry data out. An older pip refuses to start with this setting.
func avoidTrustService(m Machine, c *Config) {
	env := c.Env
	const variable, feature = "PIP_USE_DEPRECATED", "legacy-certs"
	if m.OS != host.Darwin || strings.Contains(env[variable], feature) {
		return
	}
	for _, prefix := range pythonPrefixes(m) {
		if versions := pipVersions(m, prefix); len(versions) > 0 {
			if slices.Compare(slices.MinFunc(versions, slices.Compare), []int{24, 2}) >= 0 {
				env[variable] = strings.TrimSpace(env[variable] + " " + feature)
			}
			return
		}
	}
}

// pythonPrefixes returns the environments and installations whose pip a command may run, the likeliest first.
func pythonPrefixes(m Machine) []string {
	prefixes := []string{m.Env["VIRTUAL_ENV"]}
	for _, dir := range slices.Backward(m.ProjectDirs) {
		prefixes = append(prefixes, dir+"/.venv", dir+"/venv")
	}
	if onPath, found := m.Program("python3"); found != "" {
		prefixes = append(prefixes, path.Join(found, "../.."), path.Join(onPath, "../.."))
	}
	return slices.DeleteFunc(prefixes, func(prefix string) bool { return !path.IsAbs(prefix) })
}

// pipVersions returns the major and minor number of each pip under a prefix. It reads only names.
func pipVersions(m Machine, prefix string) (versions [][]int) {
	pythons, _ := m.Files.ReadDir(path.Join(prefix, "lib"))
	for _, python := range pythons {
		if !strings.HasPrefix(python.Name, "python3") {
			continue
		}
		packages, _ := m.Files.ReadDir(path.Join(prefix, "lib", python.Name, "site-packages"))
		for _, entry := range packages {
			var major, minor int
			if _, err := fmt.Sscanf(entry.Name, "pip-%d.%d", &major, &minor); err == nil {
				versions = append(versions, []int{major, minor})
			}
		}
	}
	return versions
}
