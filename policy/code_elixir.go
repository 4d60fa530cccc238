package policy

import (
	"slices"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/policy/elixirlist"
	"github.com/cordonc/cordonc/internal/policy/elixirrule"
)

// ElixirCode is what a script in Elixir may call.
type ElixirCode struct {
	// Block is set if the policy has a block for the language, even an empty one.
	Block Switch
	Sets  []diag.Name
	// Members are those of the sets that the policy defines.
	Members []elixirrule.SetMember
	// Except wins over Allow and Sets, from whichever block or file.
	Allow, Except []elixirrule.Functions
	MaxTaint      Limit[elixirrule.Taint]
	// Helpers are trusted source files, whose modules a script may call.
	Helpers []Path
}

func (v *validator) elixir(e ElixirCode) {
	entries := slices.Concat(e.Allow, e.Except)
	for _, member := range e.Members {
		entries = append(entries, member.Functions)
		if slices.Contains(elixirlist.BuiltinSets(), member.Set) {
			v.Add(diag.Errorf(member.Functions.At, "the set %q is built in, and cannot be added to", member.Set).WithHint("give the set another name"))
		}
	}
	for _, f := range entries {
		if !elixirlist.IsModule(f.Module) {
			v.Add(diag.Errorf(f.At, "%q is not the name of a module", f.Module).WithHint(`write it as Elixir does: "Enum", "File.Stat", ":math"`))
		} else if f.Name != "" && !elixirlist.IsFunction(f.Name) {
			v.Add(diag.Errorf(f.At, "%q is not the name of a function", f.Local()).WithHint(`write "reverse/1", or "reverse" for every arity`))
		}
	}
	for _, helper := range e.Helpers {
		v.literal(helper)
		v.unmarked(helper)
	}
}

func (e ElixirCode) unknownSets() (problems diag.List) {
	known := elixirlist.BuiltinSets()
	for _, member := range e.Members {
		known = append(known, member.Set)
	}
	slices.Sort(known)
	known = slices.Compact(known)
	for _, set := range e.Sets {
		if _, found := slices.BinarySearch(known, set.Text); !found {
			problems.Add(diag.Errorf(set.At, "there is no set %q", set.Text).Suggesting(set.Text, known))
		}
	}
	return problems
}

// Listed returns what the policy allows in its own words: its allow blocks, and the sets that it defines and uses.
func (e ElixirCode) Listed() []elixirrule.Functions {
	chosen, entries := textsOf(e.Sets), slices.Clip(e.Allow)
	for _, member := range e.Members {
		if chosen[member.Set] {
			entries = append(entries, member.Functions)
		}
	}
	return entries
}

// Allowlist prepares the block for many questions.
func (e ElixirCode) Allowlist() elixirlist.Allowlist {
	list := elixirlist.New(e.MaxTaint.Value, e.MaxTaint.At)
	for _, set := range e.Sets {
		list.AllowSet(set)
	}
	list.Add(e.Listed(), e.Except)
	return list
}

// Call asks whether a script in Elixir can call a function.
type Call elixirrule.Call

func (c Call) decide(r *Resolved) Decision {
	d := r.Policy.Code.Elixir.Allowlist().Decide(elixirrule.Call(c))
	return citing(lists.Either(d.Allowed, Allow, Deny), d.Reason, d.At)
}
