// Package host holds everything that resolving a policy may ask of a machine.
//
// Nothing else in the compiler touches the machine, so every target compiles on
// every operating system, and equal hosts give equal output.
package host

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// OS is an operating system that a sandbox runs on.
type OS string

// The supported operating systems.
const (
	Linux  OS = "linux"
	Darwin OS = "darwin"
)

// Arch is a processor architecture, under Go's name for it.
type Arch string

// The supported architectures.
const (
	AMD64 Arch = "amd64"
	ARM64 Arch = "arm64"
)

// Host is the machine on which a sandbox will run. Its paths use slashes.
type Host struct {
	OS   OS
	Arch Arch
	// Home and Cwd are the caller's directories. Either is empty if it is not known.
	Home, Cwd string
	// Root is where the first policy's directory lies, on a host that is not Local.
	Root string
	// UID and GID are the caller's.
	UID, GID int
	// Env is the caller's environment.
	Env map[string]string
	// Files is the file system.
	Files FS
	// Local is true if this is the machine that holds the policy files.
	Local bool
	// ScriptDir is where a script built for a [Portable] host will lie.
	ScriptDir string
	// PlainRepositories are the work trees that presets took for ordinary git checkouts, because Files cannot tell.
	PlainRepositories []string
}

// Local returns this machine.
func Local() (Host, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return Host{}, fmt.Errorf("cannot find the current directory: %w", errors.Unwrap(err))
	}
	env := map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	h := Host{
		OS: OS(runtime.GOOS), Arch: Arch(runtime.GOARCH),
		Cwd: filepath.ToSlash(cwd), UID: os.Geteuid(), GID: os.Getegid(),
		Env: env, Files: disk{}, Local: true,
	}
	// Without a home directory, only a policy that uses "~" is refused.
	if home, err := os.UserHomeDir(); err == nil && filepath.IsAbs(home) {
		h.Home = filepath.ToSlash(filepath.Clean(home))
	}
	return h, nil
}
