package policy

import (
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/paths"
)

// Path is a path or pattern as a policy spells it.
type Path struct {
	Text string
	// Dir is the absolute directory at which a relative Text starts. Empty means the current one.
	Dir string
	// Optional lets a granted path be absent. Ensure has the runner create it as a directory.
	Optional, Ensure bool
	// Seed goes with Ensure, in a writable grant.
	Seed SeedFile
	At   diag.Range
}

// SeedFile is a file that the runner puts below a directory, if the command could write it too. In the cache of
// a sandbox it is kept to the text, or removed if that is empty. Elsewhere it is only made where it is missing.
type SeedFile struct{ Name, Text string }

// anyDepth is the component of a pattern that matches any number of directories.
const anyDepth = "**"

// Floats reports whether the pattern applies under every grant that the user makes.
func (p Path) Floats() bool { return p.Text == anyDepth || strings.HasPrefix(p.Text, anyDepth+"/") }

// InHome reports whether the path starts at the home directory.
func (p Path) InHome() bool { return p.Text == "~" || strings.HasPrefix(p.Text, "~/") }

// IsRelative reports whether the path starts at Dir.
func (p Path) IsRelative() bool { return !p.Floats() && !p.InHome() && !strings.HasPrefix(p.Text, "/") }

// String returns a spelling that means the same in any file: it starts with "/",
// "~" or "**", or with "." if Dir is the current directory. It keeps "..", whose
// meaning depends on links.
func (p Path) String() string {
	text := p.Text
	if p.IsRelative() {
		if p.Dir == "" {
			return strings.Join(append([]string{"."}, paths.Split(text)...), "/")
		}
		text = p.Dir + "/" + text
	}
	// Most paths are spelled this way already.
	if paths.IsTidy(text) {
		return text
	}
	joined := strings.Join(paths.Split(text), "/")
	if strings.HasPrefix(text, "/") {
		return "/" + joined
	}
	return joined
}
