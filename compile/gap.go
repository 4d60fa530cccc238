// Package compile holds what the emitters share: the [Plan] of mounts that gives a
// Linux sandbox its view of the files, and the table of gaps.
//
// A gap is an entry that a target would hold less tightly than the policy says.
// It is an error unless the policy accepts it by name. Emitters report every gap,
// and [Accept] then applies the policy's choice.
package compile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/policy"
)

// Target is an enforcer that a policy compiles for.
type Target string

// The targets.
const (
	Bwrap   Target = "bwrap"
	SBPL    Target = "sbpl"
	Seccomp Target = "seccomp"
	OCI     Target = "oci"
)

// Targets returns every target.
func Targets() []Target { return []Target{Bwrap, SBPL, Seccomp, OCI} }

// Gap is one way in which some targets fall short of a policy.
type Gap struct {
	Name    string
	Targets []Target
	// When says which policies have the gap, Risk what could then happen, and Remedy how to avoid it.
	When, Risk, Remedy string
}

// At reports the gap for one entry.
func (g Gap) At(at diag.Range, format string, args ...any) diag.Diagnostic {
	d := diag.Errorf(at, format, args...)
	d.Code, d.Detail, d.Hint = g.Name, g.Risk, g.Remedy
	return d
}

// IsGap reports whether a diagnostic is the report of a gap.
func IsGap(d diag.Diagnostic) bool {
	return d.Level == diag.Error && slices.ContainsFunc(Gaps(), func(g Gap) bool { return g.Name == d.Code })
}

// Accepts reports whether an entry of accept_gaps covers the named gap on a target.
func Accepts(entry policy.Name, target Target, gap string) bool {
	return entry.Text == gap || entry.Text == string(target)+":"+gap
}

// Accept drops the gaps that are accepted. Of each other gap it makes one error,
// with all of its lines and the line that would accept it.
func Accept(list diag.List, target Target, accepted []policy.Name) (left diag.List) {
	const shownLines = 10
	position, lines := map[string]int{}, map[string]int{}
	for _, d := range list.Sorted() {
		if !IsGap(d) {
			left.Add(d)
			continue
		}
		if slices.ContainsFunc(accepted, func(entry policy.Name) bool { return Accepts(entry, target, d.Code) }) {
			continue
		}
		lines[d.Code]++
		if lines[d.Code] == 1 {
			position[d.Code] = len(left)
			accept := fmt.Sprintf("accept the gap with: accept_gaps = [\"%s:%s\"]", target, d.Code)
			d.Hint = strings.TrimPrefix(d.Hint+", or "+accept, ", or ")
			left.Add(d)
		} else if first := &left[position[d.Code]]; lines[d.Code] <= shownLines {
			*first = first.WithRelated(d.At, d.Message)
		}
	}
	for gap, count := range lines {
		if count > shownLines {
			left[position[gap]].Detail += fmt.Sprintf(" (%d more entries have this gap)", count-shownLines)
		}
	}
	return left
}

// CheckAccepted reports the entries of accept_gaps that name no gap.
func CheckAccepted(entries []policy.Name) (problems diag.List) {
	if len(entries) == 0 {
		return nil
	}
	var plain, qualified []string
	for _, gap := range Gaps() {
		plain = append(plain, gap.Name)
		for _, target := range Targets() {
			qualified = append(qualified, string(target)+":"+gap.Name)
		}
	}
	for _, entry := range entries {
		choices := plain
		if strings.Contains(entry.Text, ":") {
			choices = qualified
		}
		if !slices.Contains(choices, entry.Text) {
			problems.Add(diag.Errorf(entry.At, "there is no gap named %q", entry.Text).Suggesting(entry.Text, choices))
		}
	}
	return problems
}
