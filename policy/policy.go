// Package policy says what a sandbox policy means.
//
// A [Policy] is what the sources say, with the place of every entry. [Merge]
// and [Combine] join policies, [Policy.Select] picks the conditional parts, and
// [Resolve] ties the result to a host. [Resolved.Decide] then answers every
// question about access, and every backend is tested against it.
//
// The package reads no files of its own accord: all that it learns of a machine
// comes through [host.Host].
package policy

import (
	"cmp"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/policy/sysrule"
)

// Policy is a sandbox policy before any host has been consulted. The zero value
// is the empty policy. Methods never change their receiver.
type Policy struct {
	Grants    []Grant
	Denials   []Denial
	DenyWrite []Path
	// GitConfig is like DenyWrite, for a repository's configuration: a supervisor still lets git do its bookkeeping there.
	GitConfig []Path
	// WorkingDir has no Text if it is not set.
	WorkingDir Path

	// Env is sorted by name once policies have been combined.
	Env               []EnvVar
	PassEnv, UnsetEnv []diag.Name

	NewSession, AllowNetwork, Baseline Switch

	// AllowHosts and DenyHosts hold what [hostmatch.Parse] reads.
	AllowHosts, DenyHosts      []diag.Name
	LoopbackPorts, ListenPorts []Port
	// PublishPorts are like ListenPorts, but other machines can connect too.
	PublishPorts []Port
	// PrivateHosts are exact names that, where they are allowed, may resolve to private addresses.
	PrivateHosts []diag.Name
	Endpoints    []Endpoint

	Limits       Limits
	Syscalls     sysrule.Set
	MachServices []diag.Name
	Code         Code

	Ask Asking

	AcceptGaps []diag.Name
	// Expect holds what the policy's author takes to be true of it. It allows and denies nothing.
	Expect []Expectation
	// Sources are the files that the policy was loaded from, and those that bound it. They are read-only inside it.
	Sources []Path
	// Reserved are patterns for other files that a later run would read, such as settings. Those that exist are
	// read-only. The others cannot be created where that is free: they cause no gap, and start no supervisor.
	Reserved []Path
	// Branches hold what applies only on one platform or to one program.
	Branches []Branch
}

// GrantKind is what a grant puts at its path.
type GrantKind uint8

// The kinds of grant. A mount block is ReadOnly or ReadWrite with a From.
const (
	ReadOnly GrantKind = iota + 1
	ReadWrite
	Tmpfs
	Socket
	Device
	// FreshProc and FreshDev are the /proc and /dev of a Linux sandbox. Only [Resolve] makes them.
	FreshProc
	FreshDev
)

// String returns the attribute that makes such a grant.
func (k GrantKind) String() string {
	return [...]string{"", "read_only", "read_write", "tmpfs", "sockets", "devices", "proc", "dev"}[k]
}

// ShowsHost reports whether the grant shows a file of the host, rather than something private.
func (k GrantKind) ShowsHost() bool { return k != Tmpfs && k != FreshProc && k != FreshDev }

// Origin is who made an entry.
type Origin uint8

// The origins of an entry.
const (
	FromFile Origin = iota
	FromFlag
	FromPreset
	FromBaseline
)

func (o Origin) String() string { return [...]string{"file", "flag", "preset", "baseline"}[o] }

// Own reports whether the user wrote the entry, in a file or as a flag.
func (o Origin) Own() bool { return o == FromFile || o == FromFlag }

// BodyID tells apart the bodies (a file, or a block in one) that entries come
// from. Entries with the empty BodyID share a body with no other.
type BodyID string

// Grant gives access to a path and everything under it.
type Grant struct {
	Kind GrantKind
	Path Path
	// From is the host path that a mount shows at Path. It has no Text in other grants.
	From   Path
	Origin Origin
	Body   BodyID
}

// IsMount reports whether the grant shows a host path under another name.
func (g Grant) IsMount() bool { return g.From.Text != "" }

// onHost returns the path that must exist on the host.
func (g *Grant) onHost() *Path { return lists.Either(g.IsMount(), &g.From, &g.Path) }

// Denial is the deny and deny_except lists of one body. Exceptions never reach another Denial.
type Denial struct {
	Paths, Except []Path
	// WritesOnly makes them the lists deny_write and deny_write_except, of a body that has the latter.
	WritesOnly bool
}

// Effect returns what the denial does to its paths.
func (d Denial) Effect() Effect { return lists.Either(d.WritesOnly, EffectDenyWrite, EffectDeny) }

// EnvVar is a variable that the policy sets.
type EnvVar struct {
	Name, Value string
	// At covers the name only, so that no message underlines a value.
	At diag.Range
}

// Switch is a boolean attribute that may be left unset.
type Switch struct {
	Set, On bool
	At      diag.Range
	// Overrules is the first place that said the opposite and lost in a merge, if any did.
	Overrules diag.Range
}

// Or returns the switch's value, or fallback if it is not set.
func (s Switch) Or(fallback bool) bool {
	if s.Set {
		return s.On
	}
	return fallback
}

// join returns whichever switch is set, and the one that says dominant if both are.
func (s Switch) join(other Switch, dominant bool) Switch {
	switch {
	case !s.Set:
		return other
	case other.Set && other.On == dominant && s.On != dominant:
		other.Overrules = s.At
		return other
	case other.Set && other.On != s.On:
		s.Overrules = cmp.Or(s.Overrules, other.At)
	default:
		s.Overrules = cmp.Or(s.Overrules, other.Overrules)
	}
	return s
}
