// Package facts writes a merged policy as lines that each state one entry, and reads them back.
// The lines have no source positions, and do not depend on the order in which entries were written.
package facts

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/host"
	"github.com/cordonc/cordonc/policy"
)

// Systems are those on which a line without a platform is true.
var Systems = []host.OS{host.Linux, host.Darwin}

// Fact is one entry, on one platform, for one program or for all.
type Fact struct {
	When policy.Condition
	Text string
}

// Set is a set of facts.
type Set map[Fact]bool

// Of returns what a combined policy says on the host that it was loaded for.
func Of(p policy.Policy, h host.Host) Set {
	branches := p.Branches
	p.Branches = nil
	parts := map[string][]policy.Policy{"": {p}}
	for _, branch := range branches {
		if when := branch.When; when.Platform == "" || when.Platform == h.OS {
			parts[when.Program] = append(parts[when.Program], branch.Body)
		}
	}
	set := Set{}
	for program, bodies := range parts {
		body := policy.Combine(bodies...)
		for _, k := range kinds {
			for _, text := range k.write(&body, h.Root) {
				set[Fact{policy.Condition{Platform: h.OS, Program: program}, text}] = true
			}
		}
	}
	return set
}

// Bodies returns what the facts say on a host: under "" for every program, and under each name what its blocks add.
func (s Set) Bodies(h host.Host) (map[string]policy.Policy, error) {
	bodies := map[string]policy.Policy{"": {}}
	for _, fact := range slices.SortedFunc(maps.Keys(s), func(a, b Fact) int { return cmp.Compare(a.Text, b.Text) }) {
		if fact.When.Platform != h.OS {
			continue
		}
		name, rest, _ := strings.Cut(fact.Text, " ")
		i := slices.IndexFunc(kinds, func(k kind) bool { return k.name == name })
		w := words{reading: true, rest: rest, root: h.Root, at: diag.Label("golden", fact.Text)}
		body := bodies[fact.When.Program]
		if i >= 0 {
			kinds[i].read(&body, &w)
		}
		if i < 0 || w.failed || w.rest != "" {
			return nil, fmt.Errorf("%q is not a fact about a policy", fact.Text)
		}
		bodies[fact.When.Program] = body
	}
	for program, body := range bodies {
		bodies[program] = policy.Combine(body)
	}
	return bodies, nil
}

// Lines returns the facts, sorted. One that is true on all of [Systems] is a single line.
func (s Set) Lines() (lines []string) {
	for fact := range s {
		everywhere := !slices.ContainsFunc(Systems, func(system host.OS) bool {
			return !s[Fact{policy.Condition{Platform: system, Program: fact.When.Program}, fact.Text}]
		})
		if everywhere {
			fact.When.Platform = ""
		}
		var w words
		w.condition(&fact.When)
		lines = append(lines, strings.TrimSpace(w.rest+" "+fact.Text))
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// Add reads one of [Set.Lines]. It leaves what follows the condition for [Set.Bodies] to check.
func (s Set) Add(line string) {
	var when policy.Condition
	w := words{reading: true, rest: line}
	w.condition(&when)
	for _, system := range Systems {
		if when.Platform == "" || when.Platform == system {
			s[Fact{policy.Condition{Platform: system, Program: when.Program}, w.rest}] = true
		}
	}
}

// Cut returns the facts that start with a word, without that word, and the others.
func (s Set) Cut(word string) (with, others Set) {
	with, others = Set{}, Set{}
	for fact := range s {
		if rest, found := strings.CutPrefix(fact.Text, word+" "); found {
			with[Fact{fact.When, rest}] = true
		} else {
			others[fact] = true
		}
	}
	return with, others
}

// Marked returns the facts with a word before each, which [Set.Cut] takes off.
func (s Set) Marked(word string) Set {
	marked := Set{}
	for fact := range s {
		marked[Fact{fact.When, word + " " + fact.Text}] = true
	}
	return marked
}

// Minus returns the facts that another set lacks.
func (s Set) Minus(other Set) Set {
	left := maps.Clone(s)
	maps.DeleteFunc(left, func(fact Fact, _ bool) bool { return other[fact] })
	return left
}

// Under returns the facts of one platform, as a block for a program on it would state them.
func (s Set) Under(when policy.Condition) Set {
	moved := Set{}
	for fact := range s {
		if fact.When.Platform == when.Platform {
			fact.When.Program = cmp.Or(when.Program, fact.When.Program)
			moved[fact] = true
		}
	}
	return moved
}

// Union returns the facts of all the sets.
func Union(sets ...Set) Set {
	all := Set{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}
