// Package compile names the targets that a policy compiles to. Package targets describes each, and the other packages below emit them.
package compile

import (
	"github.com/cordonc/cordonc/internal/policy/gapname"
	"github.com/cordonc/cordonc/policy"
)

// Target is a kind of file that a policy compiles to.
type Target string

// The targets.
const (
	Bwrap   Target = "bwrap"
	SBPL    Target = "sbpl"
	Seccomp Target = "seccomp"
	OCI     Target = "oci"

	Systemd    Target = "systemd"
	Docker     Target = "docker"
	Kubernetes Target = "kubernetes"
)

// Format is one of the forms in which a target's output can be written, as --format names it.
type Format string

// The second formats of [Docker] and [Kubernetes].
const (
	Compose Format = "compose"
	Patch   Format = "patch"
)

// File is one that must lie beside a target's output.
type File struct {
	Name  string
	Bytes []byte
}

// Launch says what an emitted file starts. Any part may be empty.
type Launch struct {
	Command []string
	// Image and Name are those of a container.
	Image, Name string
	// Wrapped is true if Command is cordonc run, which starts the user's. The policy is then only the engine's part of the user's.
	Wrapped bool
	// WrappedNetwork is what that run lets through, for an engine that can repeat some of it.
	WrappedNetwork *policy.Network
	// Volumes say where a Pod gets the files of some grants.
	Volumes []Volume
}

// Enforcer returns the target's file as an enforcer. A backend of run is never one, even if it has the same name.
func (t Target) Enforcer() gapname.Enforcer { return gapname.Enforcer(t) }
