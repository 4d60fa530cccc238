package policy

import (
	"cmp"
	"reflect"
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

// Covers reports whether c is true wherever other is.
func (c Condition) Covers(other Condition) bool {
	return (c.Platform == "" || c.Platform == other.Platform) && (c.Program == "" || c.Program == other.Program)
}

// and returns the condition under which both are true, if there is one.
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

// When returns a policy that says what body says, only where the condition is true.
func When(condition Condition, at diag.Range, body Policy) Policy {
	return Combine(Policy{Branches: []Branch{{When: condition, Body: body, At: at}}})
}

// Select returns the policy as it applies to one launch, with no branches left.
func (p Policy) Select(launch Condition) Policy {
	parts := p.partsFor(launch)
	for i := range parts {
		parts[i].when = Condition{}
	}
	return combine(parts)
}

// partsFor returns the bodies that apply to a launch.
func (p *Policy) partsFor(launch Condition) []part {
	return slices.DeleteFunc(p.parts(), func(part part) bool { return !part.when.Covers(launch) })
}

// Programs returns the names that the policy has program blocks for, sorted.
func (p Policy) Programs() []diag.Name {
	var names []diag.Name
	for _, part := range p.parts() {
		if part.when.Program != "" {
			names = append(names, diag.Name{Text: part.when.Program, At: part.at})
		}
	}
	slices.SortStableFunc(names, func(a, b diag.Name) int { return cmp.Compare(a.Text, b.Text) })
	return distinctNames(names)
}

// part is one body of a policy, under the conditions of all the branches around it.
type part struct {
	when Condition
	at   diag.Range
	// body must not be changed. Its branches are parts of their own.
	body *Policy
}

// parts returns the policy's own body and then those of its branches, however deep.
func (p *Policy) parts() []part {
	return appendParts(make([]part, 0, 1+len(p.Branches)), part{body: p})
}

func appendParts(parts []part, outer part) []part {
	parts = append(parts, outer)
	for i := range outer.body.Branches {
		branch := &outer.body.Branches[i]
		if both, possible := outer.when.and(branch.When); possible {
			parts = appendParts(parts, part{both, cmp.Or(branch.At, outer.at), &branch.Body})
		}
	}
	return parts
}

func (p part) isEmpty() bool {
	own := *p.body
	own.Branches = nil
	return own.isZero()
}

// isZero reports whether the policy says nothing at all.
func (p *Policy) isZero() bool { return reflect.ValueOf(p).Elem().IsZero() }

// mapBodies returns the policy with change applied to its own body and to each branch's.
func (p Policy) mapBodies(change func(body *Policy)) Policy {
	change(&p)
	p.Branches = slices.Clone(p.Branches)
	for i := range p.Branches {
		p.Branches[i].Body = p.Branches[i].Body.mapBodies(change)
	}
	return p
}
