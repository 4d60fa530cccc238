package host

import "strings"

// The directories of a [Portable] host. A script puts the real ones in their place when it starts.
const (
	PortableProject = "/@cordonc-project"
	PortableHome    = "/home/@cordonc-user"
)

// Portable returns the Linux machine for which a script is built that runs on any other. Unlike
// [Reference] it says nothing of the system's tree, and its directories cannot be taken for real ones.
func Portable(arch Arch) Host {
	h := Reference(Linux, arch)
	files := newMemory("/var/run -> /run")
	files.assume = true
	h.Home, h.Cwd, h.Root, h.Files = PortableHome, PortableProject, PortableProject, files
	return h
}

// Project returns the top of the project on a [Reference] or [Portable] host.
func (h Host) Project() string {
	if strings.HasPrefix(h.Root+"/", PortableProject+"/") {
		return PortableProject
	}
	return ReferenceRoot
}
