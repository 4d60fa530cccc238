// Package gapname reads the entries of accept_gaps, and says which gaps they accept.
package gapname

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
)

// Name names one way in which an enforcer falls short of a policy. Package compile lists them.
type Name string

// Enforcer is what enforces a policy: the file emitted for one target, or [Run].
type Enforcer string

// Run is package run with any backend, and so the commands run, eval, learn and test --live.
const Run Enforcer = "run"

// Acceptance is an entry of accept_gaps.
type Acceptance struct {
	// Enforcer is empty for a bare name, which is about all of them.
	Enforcer Enforcer
	Gap      Name
}

// Parse splits NAME or ENFORCER:NAME. It does not check that either exists.
func Parse(text string) Acceptance {
	if enforcer, gap, qualified := strings.Cut(text, ":"); qualified {
		return Acceptance{Enforcer(enforcer), Name(gap)}
	}
	return Acceptance{Gap: Name(text)}
}

func (a Acceptance) String() string {
	if a.Enforcer == "" {
		return string(a.Gap)
	}
	return string(a.Enforcer) + ":" + string(a.Gap)
}

// Covers reports whether the enforcer may go on if it cannot close the gap.
func (a Acceptance) Covers(enforcer Enforcer, gap Name) bool {
	return (a.Gap == gap || a.Gap == DeniedPathCreation && gap == LateMatch) && (a.Enforcer == "" || a.Enforcer == enforcer)
}

// Acceptances is a policy's accept_gaps, parsed.
type Acceptances []Acceptance

// ParseAll parses the entries of accept_gaps.
func ParseAll(entries []diag.Name) Acceptances {
	return lists.Map(entries, func(entry diag.Name) Acceptance { return Parse(entry.Text) })
}

// Cover reports whether some entry lets the enforcer go on with the gap.
func (all Acceptances) Cover(enforcer Enforcer, gap Name) bool {
	return slices.ContainsFunc(all, func(a Acceptance) bool { return a.Covers(enforcer, gap) })
}

// LeaveOpen reports whether some entry tells [Run] not to close the gap.
func (all Acceptances) LeaveOpen(gap Name) bool {
	return slices.ContainsFunc(all, func(a Acceptance) bool { return a.Enforcer == Run && a.Covers(Run, gap) })
}

// Form is how a policy was given, which decides how its author can accept a gap.
type Form uint8

// The forms.
const (
	// GivenInGo is a policy that a program built.
	GivenInGo Form = iota
	// GivenInHCL has at least one file in which accept_gaps can be written.
	GivenInHCL
	// GivenInCordonJSON has only files of Cordon JSON, and no flag that opens the network.
	GivenInCordonJSON
	// GivenByFlags is any other: flags, presets, and files in formats that cannot accept a gap.
	GivenByFlags
)

// These decide whether a run has to search for the matches of patterns. The first includes
// the second: who lets the command make a protected name has no reason to stop at the host doing so.
const (
	DeniedPathCreation Name = "denied-path-creation"
	LateMatch          Name = "late-match"
)

// TmpfsOnHost is the one gap that changes what a policy grants, so that a diff has to know it.
const TmpfsOnHost Name = "tmpfs-on-host"

// MakesTmpfsReal reports whether an entry of accept_gaps turns a tmpfs into write access to the host on macOS.
func MakesTmpfsReal(entry diag.Name) bool {
	accepted := Parse(entry.Text)
	return accepted.Covers("sbpl", TmpfsOnHost) || accepted.Covers(Run, TmpfsOnHost)
}
