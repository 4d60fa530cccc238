// Package compile names the targets that a policy compiles to. Package targets describes each, and the other packages below emit them.
package compile

import (
	"github.com/cordonc/cordonc/internal/policy/gapname"
)

// Target is a kind of file that a policy compiles to.
type Target string

// The targets.
const (
	Bwrap   Target = "bwrap"
	SBPL    Target = "sbpl"
	Seccomp Target = "seccomp"
	OCI     Target = "oci"
)

// Format is one of the forms in which a target's output can be written, as --format names it.
type Format string

// Enforcer returns the target's file as an enforcer. A backend of run is never one, even if it has the same name.
func (t Target) Enforcer() gapname.Enforcer { return gapname.Enforcer(t) }
