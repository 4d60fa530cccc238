package cordonc

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/internal/base/paths"
	"github.com/cordonc/cordonc/internal/config"
)

// HostOptions say which machine a policy is compiled for. The zero value means this one.
type HostOptions struct {
	// Portable asks for the reference host, so that the output is the same wherever it is built.
	Portable bool
	// Arch defaults to this machine's, or to amd64 if Portable is set.
	Arch host.Arch
	// Home is the home directory, and Root the directory of the first policy file, on the other machine.
	Home, Root string
	// ScriptDir is the directory of this machine in which a portable bwrap script is saved. Outside the project, or empty, it means the first policy's.
	ScriptDir string

	// forScript is true if the output finds its own directories when it starts.
	forScript bool
}

// projectMarkers are the names that make a directory the top of a project.
var projectMarkers = []string{".git", config.FileName}

// HostFor returns the host on which a source is resolved for an operating system.
// If that is not this machine's, it is the reference host, on which every path is taken to exist.
func HostFor(system host.OS, source Source, options HostOptions) (host.Host, error) {
	for _, dir := range []string{options.Home, options.Root} {
		if dir != "" && !path.IsAbs(dir) {
			return host.Host{}, fmt.Errorf("the home and root directories must be absolute, and %q is not", dir)
		}
	}
	local, err := host.Local()
	if err != nil {
		return host.Host{}, err
	}
	policyDir := filepath.FromSlash(local.Cwd)
	if len(source.Files) > 0 {
		policyDir = filepath.Dir(source.Files[0])
	}

	h := local
	switch {
	case options.Portable:
		h = host.Reference(system, host.AMD64)
		if options.forScript {
			h = host.Portable(host.AMD64)
		}
		h.Root = cmp.Or(options.Root, path.Join(h.Project(), withinProject(paths.RealAbs(policyDir))))
		h.Cwd, h.ScriptDir = h.Root, h.Root
		if relative, err := filepath.Rel(paths.RealAbs(policyDir), paths.RealAbs(options.ScriptDir)); err == nil && options.ScriptDir != "" {
			if dir := path.Join(h.Root, filepath.ToSlash(relative)); paths.Within(dir, h.Project()) {
				h.ScriptDir = dir
			}
		}
	case system != local.OS:
		h = host.Reference(system, local.Arch)
		h.Env, h.Home, h.Cwd, h.Root = local.Env, "", "", ""
	}
	if options.Root != "" && !options.Portable {
		h.Local, h.Root, h.Cwd = false, path.Clean(options.Root), ""
		if relative, err := filepath.Rel(paths.RealAbs(policyDir), paths.RealAbs(".")); err == nil {
			h.Cwd = path.Join(h.Root, filepath.ToSlash(relative))
		}
	}
	if options.Home != "" {
		h.Home = path.Clean(options.Home)
	}
	h.Arch = cmp.Or(options.Arch, h.Arch)
	return h, nil
}

// analysisHost returns the host on which a policy is linted, compared and explained: this machine, unless it has no sandboxes.
func analysisHost(local host.Host, source Source) (host.Host, error) {
	if local.OS == host.Linux || local.OS == host.Darwin {
		return local, nil
	}
	return HostFor(host.Linux, source, HostOptions{Portable: true})
}

// withinProject returns the path of dir below the top of its project, which is dir itself if nothing marks one.
func withinProject(dir string) string {
	for top, rest := dir, ""; ; top, rest = filepath.Dir(top), path.Join(filepath.Base(top), rest) {
		for _, marker := range projectMarkers {
			if _, err := os.Lstat(filepath.Join(top, marker)); err == nil {
				return rest
			}
		}
		if top == filepath.Dir(top) {
			return ""
		}
	}
}
