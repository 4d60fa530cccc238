package policy

import (
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
)

// comparePassed searches for a variable that is newly passed. It tries the [sample] of each entry of
// pass_env, and of its intersection with what the old policy unset or set: "AWS_*" with "*_KEY".
func comparePassed(c *comparison) {
	from, to := c.from.Environment, c.to.Environment
	passedBefore, passes := from.Passing(), to.Passing()
	// What is unset in both cannot be passed in either.
	stillUnset := textsOf(to.Unset)
	heldBack := slices.DeleteFunc(slices.Clone(from.Unset), func(n diag.Name) bool { return stillUnset[n.Text] })
	for _, variable := range from.Set {
		if !to.sets(variable.Name) {
			heldBack = append(heldBack, diag.Name{Text: variable.Name, At: variable.At})
		}
	}
	gained := func(name string) bool { return passes(name) && !passedBefore(name) }
	left := newBudget(len(to.Pass) + len(heldBack))
	reported := map[string]bool{}
	try := func(glob string, fromAt, toAt diag.Range) bool {
		if !gained(sample(glob)) {
			return false
		}
		for name := range spellings(sample(glob), "EXAMPLE", "X") {
			if gained(name) {
				if !reported[name] {
					reported[name] = true
					c.gain(fromAt, toAt, "read the caller's variable %s", name)
				}
				break
			}
		}
		return true
	}
	for _, entry := range to.Pass {
		if try(entry.Text, diag.Range{}, entry.At) || !strings.Contains(entry.Text, "*") {
			continue
		}
		for _, held := range heldBack {
			if !left.spend(1) {
				break
			}
			_ = slices.ContainsFunc(left.overlap(entry.Text, held.Text), func(glob string) bool { return try(glob, held.At, entry.At) })
		}
	}
	c.reportUndecided(left, "variables")
}

// compareVariables never shows a value, which may be a secret.
func compareVariables(c *comparison) {
	had := map[string]EnvVar{}
	for _, variable := range c.from.Environment.Set {
		had[variable.Name] = variable
	}
	for _, variable := range c.to.Environment.Set {
		if old, set := had[variable.Name]; !set {
			c.differ(diag.Range{}, variable.At, "has %s set", variable.Name)
		} else if old.Value != variable.Value && !c.reversed {
			c.differ(old.At, variable.At, "has another value in %s", variable.Name)
		}
	}
}

// newBudget allows a comparison time in step with the number of entries.
func newBudget(entries int) budget { return budget(1<<20 + 200*entries) }

// reportUndecided reports a search that ran out of steps as an undecided widening.
func (c *comparison) reportUndecided(left budget, what string) {
	if left < 0 && !c.reversed {
		doubt := "may reach more " + what + ": the patterns overlap in too many ways to compare"
		c.changes = append(c.changes, Change{Direction: Wider, Field: c.field, Message: doubt, Capability: doubt, Undecided: true})
	}
}
