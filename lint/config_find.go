package lint

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/cordonc/cordonc/host"
)

// ConfigName is the file that holds a project's settings.
const ConfigName = ".cordonc.hcl"

// FindConfigs returns the nearest [ConfigName] in dir or above it, and then those further up as far as
// the top of the repository. That is the outermost one, since whoever can add settings can add a .git too.
func FindConfigs(files host.FS, dir string) (names []string, err error) {
	// The links go first: a policy has the same settings by whatever way it is named.
	start, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	cwd := ""
	if !filepath.IsAbs(start) {
		cwd, _ = os.Getwd()
		cwd, _ = filepath.EvalSymlinks(cwd)
		start = filepath.Join(cwd, start)
	}
	inRepository := -1
	for at, below := start, ""; at != below; at, below = filepath.Dir(at), at {
		name := filepath.Join(at, ConfigName)
		if kind, err := files.Kind(filepath.ToSlash(name)); err != nil {
			return nil, err
		} else if kind != host.Missing {
			if relative, err := filepath.Rel(cwd, name); err == nil {
				name = relative
			}
			names = append(names, name)
		}
		if kind, _ := files.Kind(filepath.ToSlash(filepath.Join(at, ".git"))); kind != host.Missing {
			inRepository = len(names)
		}
	}
	if inRepository >= 0 && len(names) > 1 {
		names = slices.Clip(names[:max(inRepository, 1)])
	}
	return names, nil
}
