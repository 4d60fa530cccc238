package policy

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/cordonc/cordonc/diag"
)

// ElixirCode is what a script in Elixir may call.
type ElixirCode struct {
	// Block is set if the policy has a block for the language, even an empty one.
	Block Switch
	Sets  []Name
	// Members are those of the sets that the policy defines.
	Members []SetMember
	// Except wins over Allow and Sets, from whichever block or file.
	Allow, Except []Functions
	MaxTaint      Limit[Taint]
	// Helpers are trusted source files, whose modules a script may call.
	Helpers []Path
}

// SetMember puts functions in a named set.
type SetMember struct {
	Set       string
	Functions Functions
}

// AnyArity is the arity of an entry that gives none.
const AnyArity = -1

// Call asks whether a script in Elixir can call a function of Elixir or OTP. With
// no Name, or with [AnyArity], it asks about those that no entry names more closely.
type Call struct {
	// Module is as Elixir spells it: "Enum", ":math".
	Module, Name string
	Arity        int
}

// Functions is an entry that covers a module, the functions of one name, or one function.
type Functions struct {
	Call
	At diag.Range
}

func (c Call) String() string {
	if c.Name == "" {
		return c.Module
	}
	return c.Module + "." + c.Local()
}

// Local returns the name, and the arity if there is one.
func (c Call) Local() string {
	if c.Arity == AnyArity {
		return c.Name
	}
	return c.Name + "/" + strconv.Itoa(c.Arity)
}

// LocalCall reads "name" or "name/arity". [Policy.Validate] judges the result.
func LocalCall(module, text string) Call {
	if i := strings.LastIndexByte(text, '/'); i > 0 {
		if arity, err := strconv.ParseUint(text[i+1:], 10, 8); err == nil {
			return Call{module, text[:i], int(arity)}
		}
	}
	return Call{module, text, AnyArity}
}

// ParseCall reads "Module", "Module.name" or "Module.name/arity".
func ParseCall(text string) Call {
	if i := strings.LastIndexByte(text, '.'); i > 0 && i+1 < len(text) && !isAlias(text[i+1:]) {
		return LocalCall(text[:i], text[i+1:])
	}
	return LocalCall(text, "")
}

func (c Call) covers(other Call) bool {
	return c.Module == other.Module && (c.Name == "" || c.Name == other.Name && (c.Arity == AnyArity || c.Arity == other.Arity))
}

// twin returns the function that does the same and raises, or the other way round.
func (c Call) twin() Call {
	if plain, raises := strings.CutSuffix(c.Name, "!"); raises {
		c.Name = plain
	} else if c.Name != "" {
		c.Name += "!"
	}
	return c
}

func (c Call) compare(other Call) int {
	return cmp.Or(cmp.Compare(c.Module, other.Module), cmp.Compare(c.Name, other.Name), cmp.Compare(c.Arity, other.Arity))
}

func (v *validator) elixir(e ElixirCode) {
	entries := slices.Concat(e.Allow, e.Except)
	for _, member := range e.Members {
		entries = append(entries, member.Functions)
		if slices.Contains(BuiltinSets(), member.Set) {
			v.Add(diag.Errorf(member.Functions.At, "the set %q is built in, and cannot be added to", member.Set).WithHint("give the set another name"))
		}
	}
	for _, f := range entries {
		if !isModule(f.Module) {
			v.Add(diag.Errorf(f.At, "%q is not the name of a module", f.Module).WithHint(`write it as Elixir does: "Enum", "File.Stat", ":math"`))
		} else if f.Name != "" && (!isWord(strings.TrimRight(f.Name, "?!")) || isAlias(f.Name)) {
			v.Add(diag.Errorf(f.At, "%q is not the name of a function", f.Local()).WithHint(`write "reverse/1", or "reverse" for every arity`))
		}
	}
	for _, helper := range e.Helpers {
		v.literal(helper)
		v.unmarked(helper)
	}
}

func (e ElixirCode) unknownSets() (problems diag.List) {
	known := BuiltinSets()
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

// isModule takes one spelling for each module, so that none has a second name with another taint.
func isModule(text string) bool {
	if erlang, ok := strings.CutPrefix(text, ":"); ok {
		return isWord(erlang) && !isAlias(erlang)
	}
	parts := strings.Split(text, ".")
	return parts[0] != "Elixir" && !slices.ContainsFunc(parts, func(part string) bool { return !isAlias(part) })
}

func isAlias(text string) bool { return isWord(text) && 'A' <= text[0] && text[0] <= 'Z' }

func isWord(text string) bool {
	const maxAtom = 200
	return text != "" && len(text) <= maxAtom && !strings.ContainsFunc(text, func(r rune) bool {
		return r != '_' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
}
