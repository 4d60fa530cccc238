package policy

import (
	"cmp"
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
)

// Condition says where a branch applies. An empty field matches anything.
type Condition struct {
	Platform host.OS
	// Program is the base name of the launched command.
	Program string
}

// Branch is the part of a policy that applies under one condition.
//
// A combined policy has one branch for each condition, none nested: first those
// for a platform, then those for a program, then those for both. Where they set
// the same variable, the later one wins.
type Branch struct {
	When Condition
	Body Policy
	At   diag.Range
}

// Covers reports whether c holds wherever other does.
func (c Condition) Covers(other Condition) bool {
	return (c.Platform == "" || c.Platform == other.Platform) && (c.Program == "" || c.Program == other.Program)
}

// and returns the condition under which both hold, if there is one.
func (c Condition) and(other Condition) (Condition, bool) {
	both := Condition{Platform: cmp.Or(c.Platform, other.Platform), Program: cmp.Or(c.Program, other.Program)}
	return both, other.Covers(both)
}

// rank orders conditions from the most general to the most specific.
func (c Condition) rank() (rank int) {
	if c.Platform != "" {
		rank++
	}
	if c.Program != "" {
		rank += 2
	}
	return rank
}

// When returns a policy that says what body says, only where the condition holds.
func When(condition Condition, at diag.Range, body Policy) Policy {
	return Combine(Policy{Branches: []Branch{{When: condition, Body: body, At: at}}})
}

// Select returns the policy as it applies to one launch, with no branches left.
func (p Policy) Select(launch Condition) Policy { return Combine(p.partsFor(launch)...) }

// partsFor returns the bodies that apply to a launch.
func (p Policy) partsFor(launch Condition) (parts []Policy) {
	for _, branch := range p.flatten(Condition{}, diag.Range{}, nil) {
		if branch.When.Covers(launch) {
			parts = append(parts, branch.Body)
		}
	}
	return parts
}

// Programs returns the names that the policy has program blocks for, sorted.
func (p Policy) Programs() []diag.Name {
	var names []diag.Name
	for _, branch := range p.flatten(Condition{}, diag.Range{}, nil) {
		if branch.When.Program != "" {
			names = append(names, diag.Name{Text: branch.When.Program, At: branch.At})
		}
	}
	slices.SortStableFunc(names, func(a, b diag.Name) int { return cmp.Compare(a.Text, b.Text) })
	return distinctNames(names)
}

// flatten appends the policy's own body and then its branches, each without branches of its own.
func (p Policy) flatten(when Condition, at diag.Range, flat []Branch) []Branch {
	branches := p.Branches
	p.Branches = nil
	flat = append(slices.Grow(flat, 1+len(branches)), Branch{When: when, Body: p, At: at})
	for _, branch := range branches {
		if both, possible := when.and(branch.When); possible {
			flat = branch.Body.flatten(both, branch.At, flat)
		}
	}
	return flat
}

// mapBodies returns the policy with change applied to its own body and to each branch's.
func (p Policy) mapBodies(change func(body *Policy)) Policy {
	change(&p)
	p.Branches = slices.Clone(p.Branches)
	for i := range p.Branches {
		p.Branches[i].Body = p.Branches[i].Body.mapBodies(change)
	}
	return p
}
