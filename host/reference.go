package host

import "sync"

// ReferenceRoot is where the project lies on the reference host.
const ReferenceRoot = "/project"

// Reference returns a fixed machine of the given kind, for output that must not
// depend on where it is built. It has a system tree, and assumes that any other
// path exists. Patterns cannot be expanded on it.
//
// Goldens record its facts, so a change here changes every user's goldens.
func Reference(os OS, arch Arch) Host {
	h := Host{OS: os, Arch: arch, Cwd: ReferenceRoot, Root: ReferenceRoot, UID: 1000, GID: 1000}
	if os == Darwin {
		h.Home, h.Files = "/Users/user", darwinFiles()
	} else {
		h.Home, h.Files = "/home/user", linuxFiles()
	}
	return h
}

// The trees never change and are shared, so that what is worked out from one can be kept.
var (
	darwinFiles = sync.OnceValue(func() *memory {
		files := newMemory(
			"/etc -> private/etc", "/tmp -> private/tmp", "/var -> private/var",
			"/home -> /System/Volumes/Data/home",
		)
		files.assume = true
		return files
	})
	linuxFiles = sync.OnceValue(func() *memory {
		files := newMemory(
			"/bin -> usr/bin", "/sbin -> usr/sbin", "/lib -> usr/lib", "/lib64 -> usr/lib64",
			"/var/run -> /run", "/etc/passwd", "/etc/group", "/etc/hosts", "/etc/resolv.conf",
		)
		for _, absent := range []string{"/lib32", "/libx32", "/etc/pki", "/etc/ca-certificates", "/etc/crypto-policies"} {
			files.kinds[absent] = Missing
		}
		files.assume = true
		return files
	})
)
