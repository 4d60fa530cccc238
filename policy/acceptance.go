package policy

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
)

// GapName names one way in which an enforcer falls short of a policy. Package compile lists them.
type GapName string

// Enforcer is what holds a policy: the file emitted for one target, or [Run].
type Enforcer string

// Run is package run with any backend, and so the commands run, eval, learn and test --live.
const Run Enforcer = "run"

// Acceptance is an entry of accept_gaps.
type Acceptance struct {
	// Enforcer is empty for a bare name, which is about all of them.
	Enforcer Enforcer
	Gap      GapName
}

// ParseAcceptance splits NAME or ENFORCER:NAME. It does not check that either exists.
func ParseAcceptance(text string) Acceptance {
	if enforcer, gap, qualified := strings.Cut(text, ":"); qualified {
		return Acceptance{Enforcer(enforcer), GapName(gap)}
	}
	return Acceptance{Gap: GapName(text)}
}

func (a Acceptance) String() string {
	if a.Enforcer == "" {
		return string(a.Gap)
	}
	return string(a.Enforcer) + ":" + string(a.Gap)
}

// Covers reports whether the enforcer may go on if it cannot close the gap.
func (a Acceptance) Covers(enforcer Enforcer, gap GapName) bool {
	return a.Gap == gap && (a.Enforcer == "" || a.Enforcer == enforcer)
}

// Acceptances is a policy's accept_gaps, parsed.
type Acceptances []Acceptance

// ParseAcceptances parses the entries of accept_gaps.
func ParseAcceptances(entries []diag.Name) (all Acceptances) {
	for _, entry := range entries {
		all = append(all, ParseAcceptance(entry.Text))
	}
	return all
}

// Cover reports whether some entry lets the enforcer go on with the gap.
func (all Acceptances) Cover(enforcer Enforcer, gap GapName) bool {
	return slices.ContainsFunc(all, func(a Acceptance) bool { return a.Covers(enforcer, gap) })
}

// LeaveOpen reports whether some entry tells [Run] not to close the gap.
func (all Acceptances) LeaveOpen(gap GapName) bool { return slices.Contains(all, Acceptance{Run, gap}) }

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
