package lint

import (
	"os"
	"path/filepath"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// ConfigName is the file that holds a project's settings.
const ConfigName = ".cordonc.hcl"

// ConfigPlaces returns each path at which settings for dir could lie, the nearest first. They reach
// the root and do not stop at a repository, since whoever can add settings can add a .git too.
func ConfigPlaces(dir string) (places []string, err error) {
	// The links go first: a policy has the same settings by whatever way it is named.
	start, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	if !filepath.IsAbs(start) {
		start = filepath.Join(realCwd(), start)
	}
	for at, below := start, ""; at != below; at, below = filepath.Dir(at), at {
		places = append(places, filepath.Join(at, ConfigName))
	}
	return places, nil
}

// FindConfigs returns the [ConfigPlaces] that have a file. If dir is relative, so are they.
func FindConfigs(files host.FS, dir string) (names []string, err error) {
	places, err := ConfigPlaces(dir)
	for _, name := range places {
		if kind, err := files.Kind(filepath.ToSlash(name)); err != nil {
			return nil, err
		} else if kind == host.Missing {
			continue
		}
		if !filepath.IsAbs(dir) {
			if relative, err := filepath.Rel(realCwd(), name); err == nil {
				name = relative
			}
		}
		names = append(names, name)
	}
	return names, err
}

func realCwd() string {
	cwd, _ := os.Getwd()
	return paths.RealAbs(cwd)
}
