package run

import (
	"fmt"
	"os/exec"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
)

// Backend is the tool that builds the sandbox.
type Backend string

// The backends. The zero value is the usual one for the policy's host, or [Landlock] where bubblewrap is missing or cannot start.
const (
	// Bwrap is bubblewrap, the default on Linux.
	Bwrap Backend = "bwrap"
	// OCI is runc, or crun if there is no runc.
	OCI Backend = "oci"
	// Landlock needs no namespaces, privileges or other program.
	Landlock Backend = "landlock"
	// Seatbelt is sandbox-exec, the only backend on macOS.
	Seatbelt Backend = "sbpl"
)

// backendInfo is a row of [backends].
type backendInfo struct {
	name Backend
	os   host.OS
	// ownNetwork is true if the sandbox has a network namespace, unless the policy shares the host's.
	ownNetwork bool
	new        func() backend
}

// backends is the only list of them. The first for a system is its default.
var backends = []backendInfo{
	{name: Bwrap, os: host.Linux, ownNetwork: true, new: func() backend { return new(bwrapBackend) }},
	{name: OCI, os: host.Linux, ownNetwork: true, new: func() backend { return new(ociBackend) }},
	{name: Landlock, os: host.Linux, new: func() backend { return new(landlockBackend) }},
	{name: Seatbelt, os: host.Darwin, new: func() backend { return new(seatbeltBackend) }},
}

// backend builds the sandbox of one run. It need not use mounts, namespaces or another program.
type backend interface {
	// prepare compiles the policy, says in s.spec what the inner stage is to enforce, and
	// returns the gaps. It leaves the host as it is, because a gap may yet stop the run.
	prepare(s *session) diag.List
	// launcher returns the process, not yet started, that is the inner stage or starts it.
	// By now the streams, the limits, the supervisor and the proxy are attached.
	launcher(s *session) (*exec.Cmd, error)
}

// Backends returns the backends for a system, with the default first.
func Backends(system host.OS) (names []Backend) {
	for _, b := range backends {
		if b.os == system {
			names = append(names, b.name)
		}
	}
	return names
}

// findBackend returns the system's backend of that name, or its default if the name is empty.
func findBackend(name Backend, system host.OS) (backendInfo, error) {
	for _, b := range backends {
		if b.os == system && (name == "" || name == b.name) {
			return b, nil
		}
	}
	return backendInfo{}, setupError(fmt.Sprintf("choose from %v", Backends(system)), "there is no backend %q on %s", name, system)
}
