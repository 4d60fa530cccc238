//go:build linux || darwin

package run

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/hostfacts/gitinfo"
)

// avoidHiddenFiles keeps programs from looking for hidden files that they could do without.
// Seatbelt refuses such a file with EPERM, and they go on only after ENOENT.
func avoidHiddenFiles(s *session) {
	if i := slices.IndexFunc(s.spec.Env, named("PATH")); i >= 0 {
		dirs := strings.Split(strings.TrimPrefix(s.spec.Env[i], "PATH="), ":")
		// An empty PATH would mean the current directory.
		if dirs = slices.DeleteFunc(dirs, func(dir string) bool { return s.program.showsNothingIn(dir) }); len(dirs) > 0 {
			s.spec.Env[i] = "PATH=" + strings.Join(dirs, ":")
		}
	}
	for _, config := range gitinfo.BuiltInConfigs(s.Policy.Host) {
		if _, err := os.Stat(config); err == nil && !s.program.visible(config) {
			setDefaultEnv(s, "GIT_CONFIG_NOSYSTEM", "1")
		}
	}
}

// showsNothingIn reports whether the policy hides a directory and all that is in it.
func (l programLookup) showsNothingIn(dir string) bool {
	if !filepath.IsAbs(dir) || l.visible(dir) {
		return false
	}
	entries, _ := os.ReadDir(dir)
	return !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		return l.visible(filepath.Join(dir, entry.Name()))
	})
}

// redirectTemporaryFiles serves the programs that ignore TMPDIR: zsh for here-documents, and the developer tools' shims for their cache.
func redirectTemporaryFiles(s *session, scratch string) {
	setDefaultEnv(s, "TMPPREFIX", filepath.Join(scratch, "zsh"))
	setDefaultEnv(s, "xcrun_db", filepath.Join(scratch, "xcrun_db"))
	keepToolchainsOutOfTmp(s, scratch)
}

// keepToolchainsOutOfTmp serves those that ignore TMPDIR, if the policy sets their variables, as the presets do.
func keepToolchainsOutOfTmp(s *session, scratch string) {
	if i := slices.IndexFunc(s.spec.Env, named(javaOptions)); i >= 0 {
		s.spec.Env[i] = javaOptions + `=-Djava.io.tmpdir="` + scratch + `" ` + s.spec.Env[i][len(javaOptions+"="):]
	}
	// pnpm keeps its locks there, or else in /tmp.
	if slices.ContainsFunc(s.spec.Env, named("pnpm_config_store_dir")) {
		setDefaultEnv(s, "XDG_RUNTIME_DIR", scratch)
	}
	// MSBuild's workers and the compiler's server meet in /tmp, so a build has to do without them.
	if slices.ContainsFunc(s.spec.Env, named("DOTNET_CLI_HOME")) {
		setDefaultEnv(s, "DOTNET_PROCESSOR_COUNT", "1")
		setDefaultEnv(s, "UseSharedCompilation", "false")
	}
}

// shortTempDir returns a place for scratch space that leaves room for the path of a
// socket, which holds 103 bytes. The user's own directory on macOS takes 56 of them.
func shortTempDir() string {
	const longest = 32
	if dir := paths.Real(os.TempDir()); len(dir) <= longest {
		return dir
	}
	return paths.Real("/tmp")
}
