// Package enforce has what the emitters and run share: the [Plan] of mounts that gives a
// Linux sandbox its view of the files, and the table of gaps.
//
// A gap is an entry that an enforcer would apply less strictly than the policy says.
// It is an error unless the policy accepts it by name. Emitters report every gap,
// and [Accept] then applies the policy's choice.
package enforce

import (
	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/policy/gapname"
)

// Gap is one way in which some enforcers fall short of a policy.
type Gap struct {
	Name gapname.Name
	// UnderRun is true if run can have the gap, which then depends on the host. A target lists its gaps in its descriptor.
	UnderRun bool
	// ClosedByWrap is true if, with build --wrap, the run inside enforces what the engine cannot.
	ClosedByWrap bool
	// When says which policies have the gap, Risk what could then happen, and Remedy how to avoid it.
	// When is Markdown, for the manual and editors. The other two are parts of messages.
	When, Risk, Remedy string
}

// At reports the gap for one entry.
func (g Gap) At(at diag.Range, format string, args ...any) diag.Diagnostic {
	d := diag.Errorf(at, format, args...)
	d.Gap, d.Code, d.Detail, d.Hint = true, string(g.Name), g.Risk, g.Remedy
	return d
}

// Matches reports whether a diagnostic is a report of this gap.
func (g Gap) Matches(d diag.Diagnostic) bool { return GapOf(d) == g.Name }

// GapOf returns the gap that a diagnostic reports, or "".
func GapOf(d diag.Diagnostic) gapname.Name {
	if !d.Gap {
		return ""
	}
	return gapname.Name(d.Code)
}
