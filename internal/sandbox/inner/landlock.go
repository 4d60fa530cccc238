package inner

import "math"

// Landlock is a version of the kernel's Landlock interface. Zero is none.
type Landlock int

// landlockLimit is the newest version that is used. A [Spec] carries it to the stage.
var landlockLimit Landlock = math.MaxInt32

// LimitLandlock is for tests. It makes this process and its sandboxes act as on a
// kernel with no newer version, so what that cannot hold is supervised or refused.
func LimitLandlock(newest Landlock) { landlockLimit = newest }

// RestrictsFiles reports whether the stage applies Landlock at all (Linux 5.19).
// The first version would forbid every rename between directories.
func (l Landlock) RestrictsFiles() bool { return l >= 2 }

// SupportsSupervisor reports whether a supervisor can be used (Linux 5.19). It relies on
// Landlock, and on a seccomp flag of the same release.
func (l Landlock) SupportsSupervisor() bool { return l >= 2 }

// RestrictsTruncation reports whether truncating is a right of its own (Linux 6.2).
func (l Landlock) RestrictsTruncation() bool { return l >= 3 }

// RestrictsAbstractSockets reports whether the host's abstract sockets can be closed (Linux 6.12).
func (l Landlock) RestrictsAbstractSockets() bool { return l >= 6 }

// RestrictsSignals reports whether signals to processes outside can be refused (Linux 6.12).
func (l Landlock) RestrictsSignals() bool { return l >= 6 }

// RestrictsSockets reports whether the host's pathname sockets can be closed (Linux 7.1).
func (l Landlock) RestrictsSockets() bool { return l >= 9 }

// Lack says for people why this version falls short of what came with a release of Linux.
func (l Landlock) Lack(release string) string {
	if l == 0 {
		return "this kernel offers no Landlock"
	}
	return "this kernel's Landlock is older than that of Linux " + release
}
